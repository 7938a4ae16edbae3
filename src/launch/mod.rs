//! The *granted* figure, device-wide scratch and occupancy.

mod device;
mod occupancy;
mod runtime;

pub use device::{Device, DeviceScratch};
pub use occupancy::{Limiter, Occupancy, largest_block, vgpr_budget};
pub use runtime::{Grant, Runtime};
use serde::Deserialize;

use crate::program::Figures;
use crate::quantity::Bytes;
use crate::target::{Hardware, MAX_BLOCK_SIZE, Target};
use crate::util::serde_from_str::read_as_typed;

/// How kernels will be launched. Also the `[launch]` section of the configuration.
#[derive(Debug, Clone, Default, clap::Args, Deserialize)]
#[group(id = "launch")]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    /// hip, opencl or julia, each with an optional ROCm version (hip-6.2); openmp, openmp-amd, libc, hsa
    /// [default: hip]
    #[arg(long, value_name = "NAME")]
    pub runtime: Option<Runtime>,
    /// The GPU, such as MI210 or MI300X, for the scratch that the whole device sets aside
    #[arg(long, value_name = "GPU")]
    pub device: Option<Device>,
    /// The stack limit per lane that the program sets [default: the runtime's]
    #[arg(long, value_name = "BYTES")]
    pub stack_limit: Option<Bytes>,
    /// Threads per block, as 256 or 16x16 [default: any that the kernel allows]
    #[arg(long, value_name = "N")]
    pub block_size: Option<BlockSize>,
    /// LDS that the launch adds to the kernel's own
    #[arg(long, value_name = "BYTES")]
    pub dynamic_lds: Option<Bytes>,
}

impl Settings {
    /// These settings, with `fallback`'s where they are unset.
    pub fn or(self, fallback: &Self) -> Self {
        Self {
            runtime: self.runtime.or(fallback.runtime),
            device: self.device.or(fallback.device),
            stack_limit: self.stack_limit.or(fallback.stack_limit),
            block_size: self.block_size.or(fallback.block_size),
            dynamic_lds: self.dynamic_lds.or(fallback.dynamic_lds),
        }
    }

    pub fn runtime(&self) -> Runtime {
        self.runtime.unwrap_or_default()
    }

    pub fn grant(&self, reported: &Figures, hardware: &Hardware) -> Grant {
        self.runtime().grant(reported, hardware, self.stack_limit.map(|limit| limit.0))
    }

    /// `None` unless a device is named and it runs code for `target`.
    pub fn device_scratch(
        &self,
        bytes_per_lane: u64,
        wave_size: u32,
        target: &Target,
    ) -> Option<DeviceScratch> {
        self.device
            .filter(|device| device.runs(target))
            .map(|device| device.scratch(bytes_per_lane, wave_size))
    }

    /// The kernel's LDS and the launch's together.
    pub fn lds_bytes(&self, reported: &Figures) -> u64 {
        reported.lds_bytes.saturating_add(self.dynamic_lds.map_or(0, |size| size.0))
    }

    /// `None` where registers are not known.
    pub fn occupancy(&self, reported: &Figures, hardware: &'static Hardware) -> Option<Occupancy> {
        Occupancy::of(reported, hardware, self.lds_bytes(reported), self.block_size.map(|size| size.0))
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
