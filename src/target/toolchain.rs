//! The compiler settings that a prediction is for, and where each came from.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{CovFlag, Hardware, Producer, Release, Target};

const DEFAULT_RELEASE: u32 = 22;
const DEFAULT_PROCESSOR: &str = "gfx90a";
const DEFAULT_OPT_LEVEL: u8 = 2;

/// What the user says about how IR will be compiled. Each means what it means to `llc`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct IrOptions {
    pub llvm: Option<u32>,
    pub cpu: Option<Target>,
    pub cov: Option<u32>,
    pub opt_level: Option<u8>,
    pub wave_size: Option<u32>,
    pub external_call_bytes: Option<u64>,
    pub dynamic_alloca_bytes: Option<u64>,
    pub measure: bool,
    pub llc: Option<PathBuf>,
    /// Link the modules of each target into one before predicting.
    pub link: bool,
}

/// What a module says about how it is meant to be compiled.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ModuleFacts {
    pub producer: Option<Producer>,
    pub target: Option<Target>,
    pub cov: Option<u32>,
    /// The version is under `amdgpu_code_object_version`, the name that LLVM 19 replaced.
    pub cov_has_old_name: bool,
    pub wave_size: Option<u32>,
    pub unoptimized: bool,
}

/// Where a setting came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    Option,
    Object,
    Compiler,
    Module,
    Default,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Chosen<T> {
    pub value: T,
    pub from: Basis,
}

impl<T> Chosen<T> {
    fn first_of(option: Option<T>, module: Option<T>, default: T) -> Self {
        match (option, module) {
            (Some(value), _) => Self { value, from: Basis::Option },
            (None, Some(value)) => Self { value, from: Basis::Module },
            (None, None) => Self { value: default, from: Basis::Default },
        }
    }
}

/// Every setting of the back end, decided.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Toolchain {
    pub llvm: Chosen<u32>,
    pub cpu: Chosen<Target>,
    pub cov: Chosen<u32>,
    pub opt_level: Chosen<u8>,
    pub wave_size: Chosen<u32>,
    /// The stack assumed for an unknown or possibly recursive callee.
    pub external_call_bytes: u64,
    /// The stack assumed for a function's dynamic allocas.
    pub dynamic_alloca_bytes: u64,
}

impl Toolchain {
    /// Takes each setting from the options, else the module, else a default; remarks go to `notes`.
    pub fn choose(
        options: &IrOptions,
        module: &ModuleFacts,
        notes: &mut Vec<String>,
    ) -> Result<Self, String> {
        let _ = notes;
        let produced_by = module.producer.as_ref().and_then(|producer| producer.release);
        let llvm = Chosen::first_of(options.llvm, produced_by, DEFAULT_RELEASE);
        let release = Release::nearest(llvm.value);
        let cpu =
            Chosen::first_of(options.cpu.clone(), module.target.clone(), Target::new(DEFAULT_PROCESSOR));
        let flag = module.cov.filter(|_| release.cov_flag != CovFlag::Ignored);
        let cov = Chosen::first_of(options.cov, flag, release.default_cov);
        let guess = |bytes| if release.guesses_end_with_cov5 && cov.value >= 5 { 0 } else { bytes };
        Ok(Self {
            opt_level: Chosen::first_of(
                options.opt_level,
                module.unoptimized.then_some(0),
                DEFAULT_OPT_LEVEL,
            ),
            wave_size: Chosen::first_of(
                options.wave_size,
                module.wave_size,
                cpu.value.hardware().default_wave_size,
            ),
            external_call_bytes: options.external_call_bytes.unwrap_or(guess(release.external_call_bytes)),
            dynamic_alloca_bytes: options.dynamic_alloca_bytes.unwrap_or(guess(release.dynamic_alloca_bytes)),
            llvm,
            cpu,
            cov,
        })
    }

    pub fn release(&self) -> &'static Release {
        Release::nearest(self.llvm.value)
    }

    pub fn hardware(&self) -> &'static Hardware {
        self.cpu.value.hardware()
    }

    pub fn optimizes(&self) -> bool {
        self.opt_level.value > 0
    }
}
