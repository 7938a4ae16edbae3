//! The options for IR.

use std::str::FromStr;

use merge::Merge;
use serde::Deserialize;

use crate::support::problem::Problem;
use crate::support::quantity::Bytes;
use crate::support::serde_from_str::read_as_typed;
use crate::target::{Compiler, IrOptions, Measure, Target};

/// The options for IR, which are also the `[ir]` section of the configuration.
#[derive(Debug, Clone, Default, clap::Args, Deserialize, Merge)]
#[merge(strategy = merge::option::overwrite_none)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct IrSettings {
    /// The release to model: of LLVM, as 19, or of AMD's fork, as rocm-6.4
    #[arg(long, value_name = "RELEASE", hide_short_help = true)]
    pub llvm: Option<Release>,
    /// The processor to compile for
    #[arg(long, value_name = "GFX")]
    pub cpu: Option<Target>,
    /// Code object version
    #[arg(long, value_name = "N", hide_short_help = true)]
    pub cov: Option<Version>,
    /// Optimization level of code generation, 0 to 3
    #[arg(short = 'O', long, value_name = "N", hide_short_help = true)]
    pub opt_level: Option<OptLevel>,
    /// Lanes per wave, 32 or 64
    #[arg(long, value_name = "N", hide_short_help = true)]
    pub wave_size: Option<u32>,
    /// Stack assumed for an unknown callee, as llc's -amdgpu-assume-external-call-stack-size
    #[arg(
        long,
        value_name = "BYTES",
        alias = "amdgpu-assume-external-call-stack-size",
        hide_short_help = true
    )]
    pub assume_external_call_stack_size: Option<Bytes>,
    /// Stack assumed for dynamic allocas, as llc's -amdgpu-assume-dynamic-stack-object-size
    #[arg(
        long,
        value_name = "BYTES",
        alias = "amdgpu-assume-dynamic-stack-object-size",
        hide_short_help = true
    )]
    pub assume_dynamic_stack_object_size: Option<Bytes>,
    /// Save registers for a debugger, as AMD's fork does under -g [default: if its IR has debug information]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true, hide_short_help = true)]
    pub spill_cfi_saved_regs: Option<bool>,
    /// Take frames, registers and spills from the real back end; =risky compiles only the kernels in doubt, =false none [default: true for sources, risky for lint, baseline and gate]
    #[arg(long, value_name = "WHICH", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    pub measure: Option<Measuring>,
    /// Link the modules of each target first, as -fgpu-rdc does, so that a callee in another file is not external
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true, hide_short_help = true)]
    pub link: Option<bool>,
}

impl IrSettings {
    /// Whether any of them says how IR will be compiled.
    pub fn describes_compiler(&self) -> bool {
        self.llvm.is_some()
            || self.cpu.is_some()
            || self.cov.is_some()
            || self.opt_level.is_some()
            || self.wave_size.is_some()
    }
}

impl From<IrSettings> for IrOptions {
    fn from(settings: IrSettings) -> Self {
        Self {
            llvm: settings.llvm.map(|release| release.0),
            cpu: settings.cpu,
            cov: settings.cov.map(|version| version.0),
            opt_level: settings.opt_level.map(|level| level.0),
            wave_size: settings.wave_size,
            external_call_bytes: settings.assume_external_call_stack_size.map(|size| size.0),
            dynamic_alloca_bytes: settings.assume_dynamic_stack_object_size.map(|size| size.0),
            measure: settings.measure.map_or(Measure::Unset, |which| which.0),
            spills_cfi_saved_regs: settings.spill_cfi_saved_regs,
            link: settings.link.unwrap_or(false),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Release(pub Compiler);

impl FromStr for Release {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        text.parse().map(Self)
    }
}

/// A code object version, as `5` or `v5`.
#[derive(Debug, Clone, Copy)]
pub struct Version(pub u32);

impl FromStr for Version {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let number = text.trim().trim_start_matches(['v', 'V']).parse();
        number.map(Self).map_err(|_| {
            Problem::setting(format!("`{text}` is not a code object version; write its number, such as 5"))
        })
    }
}

#[derive(Debug, Clone, Copy)]
pub struct OptLevel(pub u8);

impl FromStr for OptLevel {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        match text.trim().trim_start_matches('O') {
            // Clang generates code for these as for -O2.
            "s" | "z" => Ok(Self(2)),
            level => level.parse().ok().filter(|&level| level <= 3).map(Self).ok_or_else(|| {
                Problem::setting(format!("`{text}` is not an optimization level; write 0 to 3, s or z"))
            }),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Measuring(pub Measure);

impl FromStr for Measuring {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        match text.trim().to_lowercase().as_str() {
            "true" => Ok(Self(Measure::All)),
            "false" => Ok(Self(Measure::Nothing)),
            "risky" => Ok(Self(Measure::Risky)),
            _ => Err(Problem::setting(format!(
                "`{text}` does not say what to measure; write true, false or risky"
            ))),
        }
    }
}

read_as_typed!(Measuring, Release, Version, OptLevel);
