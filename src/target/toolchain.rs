//! The compiler settings that a prediction is for, and where each came from.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Hardware, Producer, Release, Target};

/// The LLVM that the worker links, which is also the release assumed when nothing names one.
pub const BUILT_IN_RELEASE: u32 = 22;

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
    #[serde(skip)]
    pub llc: Option<PathBuf>,
    /// Link the modules of each target into one before predicting.
    pub link: bool,
    /// The release that compiles or compiled the module, where that is known better than from it.
    pub compiler: Option<Chosen<u32>>,
    /// The compiled code that the module is compared with.
    pub built_as: Option<Build>,
    /// The target that the module's bundle names.
    pub wrapped_for: Option<Target>,
    /// The processor for a module that names none.
    pub fallback_cpu: Option<Target>,
}

/// What compiled code says about how it was compiled.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Build {
    /// `None` if it names no processor.
    pub target: Option<Target>,
    pub producer: Option<Producer>,
    pub cov: u32,
    pub wave_size: Option<u32>,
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
    /// The real compiler is AMD's fork, lacks the processor, or will follow the module's processor rather than this one.
    pub is_approximate: bool,
}

impl Toolchain {
    pub fn release(&self) -> &'static Release {
        Release::nearest(self.llvm.value)
    }

    pub fn hardware(&self) -> &'static Hardware {
        self.cpu.value.hardware()
    }

    pub fn optimizes(&self) -> bool {
        self.opt_level.value > 0
    }

    /// Whether the model was checked against this very compiler and processor. If not, no size is exact.
    pub fn is_measured_model(&self) -> bool {
        !self.is_approximate && self.release().number == self.llvm.value && self.cpu.value.is_known()
    }

    /// The target features, as `llc -mattr` takes them.
    pub fn features(&self) -> String {
        let mut features: Vec<String> =
            self.cpu.value.features().map(|(name, sign)| format!("{sign}{name}")).collect();
        if self.wave_size.value != self.hardware().default_wave_size {
            features.extend(["-wavefrontsize32".to_owned(), "+wavefrontsize64".to_owned()]);
        }
        features.join(",")
    }

    /// The assumed sizes, as `llc` takes them.
    pub fn assumed_size_options(&self) -> [String; 2] {
        [
            format!(
                "-amdgpu-assume-external-call-stack-size={}",
                self.external_call_bytes.min(u32::MAX.into())
            ),
            format!(
                "-amdgpu-assume-dynamic-stack-object-size={}",
                self.dynamic_alloca_bytes.min(u32::MAX.into())
            ),
        ]
    }
}
