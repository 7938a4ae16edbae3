//! The options that commands share.

use std::path::PathBuf;

use clap::{ValueEnum, value_parser};
use serde::Deserialize;

use super::config::Config;
use super::output::{Failure, Stdout};
use crate::analysis::{self, Detail, Filter, Options};
use crate::launch;
use crate::quantity::Bytes;
use crate::render::Format;
use crate::symbol::NameGlob;
use crate::target::{IrOptions, Target};

#[derive(clap::Args)]
pub struct Shared {
    /// Output format; each command supports some of these
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub format: Format,
    /// Only kernels whose symbol or readable name matches (repeatable)
    #[arg(long, value_name = "GLOB")]
    kernel: Vec<NameGlob>,
    /// Only code for this processor or target ID (repeatable)
    #[arg(long, value_name = "GFX", value_delimiter = ',')]
    target: Vec<Target>,
    /// Settings file [default: the nearest scratchlint.toml in or above this folder]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Options for IR (unset, they come from the module)")]
    ir: IrArgs,
    #[command(flatten, next_help_heading = "Options for launches")]
    launch: launch::Settings,
}

/// The options for IR, which are also the `[ir]` section of the configuration.
#[derive(Debug, Clone, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct IrArgs {
    /// The LLVM release to model
    #[arg(long, value_name = "N")]
    llvm: Option<u32>,
    /// The processor to compile for
    #[arg(long, value_name = "GFX")]
    cpu: Option<Target>,
    /// Code object version
    #[arg(long, value_name = "N")]
    cov: Option<u32>,
    /// Optimization level of code generation, 0 to 3
    #[arg(short = 'O', long, value_name = "N", value_parser = value_parser!(u8).range(0..=3))]
    opt_level: Option<u8>,
    /// Lanes per wave, 32 or 64
    #[arg(long, value_name = "N")]
    wave_size: Option<u32>,
    /// Stack assumed for an unknown callee, as llc's -amdgpu-assume-external-call-stack-size
    #[arg(long, value_name = "BYTES", alias = "amdgpu-assume-external-call-stack-size")]
    assume_external_call_stack_size: Option<Bytes>,
    /// Stack assumed for dynamic allocas, as llc's -amdgpu-assume-dynamic-stack-object-size
    #[arg(long, value_name = "BYTES", alias = "amdgpu-assume-dynamic-stack-object-size")]
    assume_dynamic_stack_object_size: Option<Bytes>,
    /// Take frames, registers and spills from the real back end (slower)
    #[arg(long)]
    measure: bool,
    /// Compile with this llc rather than the built-in LLVM 22
    // Not a setting: a file found in a checkout must not choose a program to run.
    #[arg(long, value_name = "PROGRAM")]
    #[serde(skip)]
    llc: Option<PathBuf>,
    /// Link the modules of each target first, so that a callee in another file is not external
    #[arg(long)]
    link: bool,
}

impl IrArgs {
    fn over(self, file: &Self) -> IrOptions {
        let bytes = |own: Option<Bytes>, fallback: Option<Bytes>| own.or(fallback).map(|size| size.0);
        IrOptions {
            llvm: self.llvm.or(file.llvm),
            cpu: self.cpu.or_else(|| file.cpu.clone()),
            cov: self.cov.or(file.cov),
            opt_level: self.opt_level.or(file.opt_level),
            wave_size: self.wave_size.or(file.wave_size),
            external_call_bytes: bytes(
                self.assume_external_call_stack_size,
                file.assume_external_call_stack_size,
            ),
            dynamic_alloca_bytes: bytes(
                self.assume_dynamic_stack_object_size,
                file.assume_dynamic_stack_object_size,
            ),
            measure: self.measure || file.measure,
            llc: self.llc,
            link: self.link || file.link,
            ..IrOptions::default()
        }
    }
}

impl Shared {
    /// Checks that the command has the chosen format, and lays the options over the configuration.
    pub fn prepare(
        self,
        formats: &[Format],
        detail: Detail,
        out: &mut Stdout,
    ) -> Result<(Options, Config), Failure> {
        if !formats.contains(&self.format) {
            let name = |format: &Format| format.to_possible_value().map(|value| value.get_name().to_owned());
            let names: Vec<String> = formats.iter().filter_map(name).collect();
            let chosen = name(&self.format).unwrap_or_default();
            return Err(Failure::Usage(format!(
                "this command has no {chosen} format; it has {}",
                names.join(", ")
            )));
        }
        out.select(self.format);
        let config = Config::load(self.config.as_deref())?;
        let launch = self.launch.or(&config.launch);
        let fallback_cpu = launch.device.map(|device| Target::new(device.processor()));
        let mut ir = IrOptions { fallback_cpu, ..self.ir.over(&config.ir) };
        if ir.measure || ir.llc.is_some() {
            analysis::follow_compiler(&mut ir).map_err(Failure::Usage)?;
        }
        let options = Options {
            ir,
            launch,
            facts: config.facts.clone(),
            filter: Filter { kernels: self.kernel, targets: self.target },
            detail,
        };
        Ok((options, config))
    }
}
