//! How kernels will be launched: as the user says, and as it comes out for one kernel.

use merge::Merge;
use serde::Deserialize;

use super::device::{Device, DeviceScratch};
use super::{BlockOccupancy, Grant, Occupancy, Runtime};
use crate::containers::TritonLaunch;
use crate::names::NameGlob;
use crate::program::Figures;
use crate::support::quantity::Bytes;
use crate::support::serde_from_str::read_as_typed;
use crate::target::{Hardware, MAX_BLOCK_SIZE, Target};

/// How kernels will be launched. Also the `[launch]` section of the configuration.
#[derive(Debug, Clone, Default, clap::Args, Deserialize, Merge)]
#[merge(strategy = merge::option::overwrite_none)]
#[group(id = "launch")]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    /// hip, opencl or julia, each with an optional ROCm version (hip-6.2); openmp, openmp-amd, libc, hsa
    /// [default: each kernel's own, by its language and its compiler]
    #[arg(long, value_name = "NAME")]
    pub runtime: Option<Runtime>,
    /// The GPU, such as MI210 or MI300X, for the code that it loads and the scratch that it sets aside
    #[arg(long, value_name = "GPU")]
    pub device: Option<Device>,
    /// The stack limit per lane that the program sets [default: the runtime's]
    #[arg(long, value_name = "BYTES")]
    pub stack_limit: Option<Bytes>,
    /// Threads per block, as 256 or 16x16 [default: any that the kernel allows]
    #[arg(long, value_name = "THREADS")]
    pub block_size: Option<BlockSize>,
    /// LDS that the launch adds to the kernel's own
    #[arg(long, value_name = "BYTES")]
    pub dynamic_lds: Option<Bytes>,
    #[arg(skip)]
    #[merge(strategy = merge::vec::prepend)]
    #[serde(rename = "override")]
    pub overrides: Vec<Override>,
}

/// One `[[launch.override]]`.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Override {
    pub kernel: NameGlob,
    target: Option<Target>,
    stack_limit: Option<Bytes>,
    block_size: Option<BlockSize>,
    dynamic_lds: Option<Bytes>,
}

impl Settings {
    /// These settings, with those of `file` where they are unset.
    pub fn or(mut self, file: &Self) -> Self {
        let unless_set_here = |entry: &Override| Override {
            stack_limit: self.stack_limit.or(entry.stack_limit),
            block_size: self.block_size.or(entry.block_size),
            dynamic_lds: self.dynamic_lds.or(entry.dynamic_lds),
            ..entry.clone()
        };
        let overrides = file.overrides.iter().map(unless_set_here).collect();
        self.merge(Self { overrides, ..file.clone() });
        self
    }

    /// For each setting the last override that covers the kernel wins.
    pub fn of_kernel(&self, name: &str, target: &Target, own_runtime: Runtime) -> Launch {
        let mut stack_limit = self.stack_limit;
        let mut block_size = self.block_size;
        let mut dynamic_lds = self.dynamic_lds;
        for entry in &self.overrides {
            if entry.target.as_ref().is_none_or(|wanted| wanted.runs(target)) && entry.kernel.matches(name) {
                stack_limit = entry.stack_limit.or(stack_limit);
                block_size = entry.block_size.or(block_size);
                dynamic_lds = entry.dynamic_lds.or(dynamic_lds);
            }
        }
        Launch {
            runtime: self.runtime.unwrap_or(own_runtime),
            device: self.device.filter(|device| device.runs(target)),
            stack_limit: stack_limit.map(|bytes| bytes.0),
            block_size: block_size.map(|threads| threads.0),
            is_block_size_fixed: false,
            dynamic_lds: dynamic_lds.map(|bytes| bytes.0),
        }
    }
}

/// How one kernel is launched.
#[derive(Debug, Clone, Copy, Default)]
pub struct Launch {
    pub runtime: Runtime,
    /// The named device, if it runs this kernel.
    device: Option<Device>,
    pub stack_limit: Option<u64>,
    pub block_size: Option<u32>,
    /// The code works with no other size, although its metadata does not say so.
    is_block_size_fixed: bool,
    /// `None` where it is not known.
    pub dynamic_lds: Option<u64>,
}

impl Launch {
    /// Triton launches with what it recorded, so no setting can lower that.
    pub fn by_triton(self, triton: &TritonLaunch, wave_size: u32) -> Self {
        let threads = triton.configuration.num_warps.map(|waves| waves.saturating_mul(wave_size));
        Self {
            block_size: threads.or(self.block_size),
            is_block_size_fixed: threads.is_some(),
            dynamic_lds: self.dynamic_lds.max(Some(triton.shared)),
            ..self
        }
    }

    pub fn grant(&self, reported: &Figures, hardware: &Hardware) -> Grant {
        self.runtime.grant(reported, hardware, self.stack_limit)
    }

    pub fn device_scratch(&self, bytes_per_lane: u64, wave_size: u32) -> Option<DeviceScratch> {
        self.device.map(|device| device.scratch(bytes_per_lane, wave_size, self.runtime))
    }

    /// The kernel's LDS and the launch's together, as far as that is known.
    pub fn lds_bytes(&self, reported: &Figures) -> u64 {
        reported.lds_bytes.saturating_add(self.dynamic_lds.unwrap_or(0))
    }

    /// `None` where registers are not known.
    pub fn occupancy(&self, reported: &Figures, hardware: &'static Hardware) -> Option<Occupancy> {
        Occupancy::of(reported, hardware, self.lds_bytes(reported), self.block_size)
    }

    /// For each number of waves in a block that can be launched. `None` where registers are not known.
    pub fn occupancy_by_block_size(
        &self,
        reported: &Figures,
        hardware: &'static Hardware,
    ) -> Option<Vec<BlockOccupancy>> {
        let (smallest, largest) = match self.block_size {
            Some(threads) if self.is_block_size_fixed => (threads, threads),
            _ => (reported.min_block_size, reported.max_block_size.unwrap_or(MAX_BLOCK_SIZE)),
        };
        let largest = largest.clamp(1, MAX_BLOCK_SIZE);
        let wave_size = reported.wave_size.max(1);
        let mut sizes = Vec::new();
        for waves_in_block in 1..=largest.div_ceil(wave_size) {
            let threads = (waves_in_block * wave_size).min(largest);
            let waves = Occupancy::of(reported, hardware, self.lds_bytes(reported), Some(threads))?.waves;
            if threads >= smallest && waves > 0 {
                sizes.push(BlockOccupancy { threads, waves });
            }
        }
        Some(sizes)
    }
}

/// Threads in a work-group, over all its dimensions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BlockSize(pub u32);

impl std::str::FromStr for BlockSize {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut dimensions = text.split(['x', 'X', ',']).map(|part| part.trim().parse::<u32>().ok());
        let threads = dimensions.try_fold(1, |threads: u32, dimension| threads.checked_mul(dimension?));
        threads.filter(|threads| (1..=MAX_BLOCK_SIZE).contains(threads)).map(Self).ok_or_else(|| {
            format!("`{text}` is not a block size; write 1 to {MAX_BLOCK_SIZE} threads, as `256` or `16x16`")
        })
    }
}

read_as_typed!(BlockSize, Device, Runtime);
