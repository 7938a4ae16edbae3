//! How kernels will be launched: as the user says, or as a trace shows.

use std::path::PathBuf;
use std::sync::Arc;

use merge::Merge;
use serde::Deserialize;

use super::device::Device;
use super::{Launch, Runtime, Trace};
use crate::names::NameGlob;
use crate::support::problem::Problem;
use crate::support::quantity::Bytes;
use crate::support::serde_from_str::read_as_typed;
use crate::target::{MAX_BLOCK_SIZE, Target};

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
    /// The launches that really happened.
    #[arg(skip)]
    #[serde(skip)]
    pub traced: Option<Arc<Trace>>,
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

    /// Reads the traces, which also name the device unless the user does.
    pub fn with_traces(mut self, paths: &[PathBuf]) -> Result<Self, Problem> {
        if !paths.is_empty() {
            let trace = Trace::read(paths)?;
            self.device = self.device.or(trace.device());
            self.traced = Some(Arc::new(trace));
        }
        Ok(self)
    }

    /// The GPU that the kernels run on, with its name. A log tells only its processor.
    pub fn gpu(&self) -> Option<(Target, String)> {
        if let Some(device) = self.device {
            return Some((device.target(), device.to_string()));
        }
        let target = self.traced.as_ref()?.target()?;
        Some((Target { xnack: Some(false), ..target.clone() }, format!("traced {target}")))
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
            dynamic_lds: dynamic_lds.map(|bytes| bytes.0),
            ..Launch::default()
        }
    }
}

/// Threads in a work-group, over all its dimensions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BlockSize(pub u32);

impl std::str::FromStr for BlockSize {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let mut dimensions = text.split(['x', 'X', ',']).map(|part| part.trim().parse::<u32>().ok());
        let threads = dimensions.try_fold(1, |threads: u32, dimension| threads.checked_mul(dimension?));
        threads.filter(|threads| (1..=MAX_BLOCK_SIZE).contains(threads)).map(Self).ok_or_else(|| {
            Problem::setting(format!(
                "`{text}` is not a block size; write 1 to {MAX_BLOCK_SIZE} threads, as `256` or `16x16`"
            ))
        })
    }
}

read_as_typed!(BlockSize, Device, Runtime);
