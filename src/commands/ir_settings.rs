//! The options for IR.

use std::str::FromStr;

use serde::Deserialize;

use crate::support::quantity::Bytes;
use crate::support::serde_from_str::read_as_typed;
use crate::target::{Compiler, IrOptions, Measure, Target};

/// The options for IR, which are also the `[ir]` section of the configuration.
#[derive(Debug, Clone, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct IrSettings {
    /// The release to model: of LLVM, as 19, or of AMD's fork, as rocm-6.4
    #[arg(long, value_name = "RELEASE")]
    pub llvm: Option<Release>,
    /// The processor to compile for
    #[arg(long, value_name = "GFX")]
    pub cpu: Option<Target>,
    /// Code object version
    #[arg(long, value_name = "N")]
    pub cov: Option<Version>,
    /// Optimization level of code generation, 0 to 3
    #[arg(short = 'O', long, value_name = "N")]
    pub opt_level: Option<OptLevel>,
    /// Lanes per wave, 32 or 64
    #[arg(long, value_name = "N")]
    pub wave_size: Option<u32>,
    /// Stack assumed for an unknown callee, as llc's -amdgpu-assume-external-call-stack-size
    #[arg(long, value_name = "BYTES", alias = "amdgpu-assume-external-call-stack-size")]
    pub assume_external_call_stack_size: Option<Bytes>,
    /// Stack assumed for dynamic allocas, as llc's -amdgpu-assume-dynamic-stack-object-size
    #[arg(long, value_name = "BYTES", alias = "amdgpu-assume-dynamic-stack-object-size")]
    pub assume_dynamic_stack_object_size: Option<Bytes>,
    /// Save registers for a debugger, as AMD's fork does under -g [default: if its IR has debug information]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    pub spill_cfi_saved_regs: Option<bool>,
    /// Take frames, registers and spills from the real back end (slower); =risky compiles only the kernels in doubt
    #[arg(long, value_name = "WHICH", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    pub measure: Option<Measuring>,
    /// Link the modules of each target first, as -fgpu-rdc does, so that a callee in another file is not external
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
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

    pub fn over(&self, file: &Self) -> IrOptions {
        let bytes = |own: Option<Bytes>, fallback: Option<Bytes>| own.or(fallback).map(|size| size.0);
        IrOptions {
            llvm: self.llvm.or(file.llvm).map(|setting| setting.0),
            cpu: self.cpu.clone().or_else(|| file.cpu.clone()),
            cov: self.cov.or(file.cov).map(|setting| setting.0),
            opt_level: self.opt_level.or(file.opt_level).map(|setting| setting.0),
            wave_size: self.wave_size.or(file.wave_size),
            external_call_bytes: bytes(
                self.assume_external_call_stack_size,
                file.assume_external_call_stack_size,
            ),
            dynamic_alloca_bytes: bytes(
                self.assume_dynamic_stack_object_size,
                file.assume_dynamic_stack_object_size,
            ),
            measure: self.measure.or(file.measure).map_or(Measure::Nothing, |setting| setting.0),
            spills_cfi_saved_regs: self.spill_cfi_saved_regs.or(file.spill_cfi_saved_regs),
            link: self.link.or(file.link).unwrap_or(false),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Release(pub Compiler);

impl FromStr for Release {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.parse().map(Self)
    }
}

/// A code object version, as `5` or `v5`.
#[derive(Debug, Clone, Copy)]
pub struct Version(pub u32);

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = text.trim().trim_start_matches(['v', 'V']).parse();
        number
            .map(Self)
            .map_err(|_| format!("`{text}` is not a code object version; write its number, such as 5"))
    }
}

#[derive(Debug, Clone, Copy)]
pub struct OptLevel(pub u8);

impl FromStr for OptLevel {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().trim_start_matches('O') {
            // Clang generates code for these as for -O2.
            "s" | "z" => Ok(Self(2)),
            level => level
                .parse()
                .ok()
                .filter(|&level| level <= 3)
                .map(Self)
                .ok_or_else(|| format!("`{text}` is not an optimization level; write 0 to 3, s or z")),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Measuring(pub Measure);

impl FromStr for Measuring {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().to_lowercase().as_str() {
            "true" => Ok(Self(Measure::All)),
            "false" => Ok(Self(Measure::Nothing)),
            "risky" => Ok(Self(Measure::Risky)),
            _ => Err(format!("`{text}` does not say what to measure; write true, false or risky")),
        }
    }
}

read_as_typed!(Measuring, Release, Version, OptLevel);
