//! The settings of code generation that a prediction is for, and where each came from.

use serde::{Deserialize, Serialize};

use super::{Compiler, Hardware, Release, Target};

/// The options of `llc` that set the assumed sizes, and the one that the fork's driver adds for `-g`.
pub const ASSUMED_CALL_OPTION: &str = "amdgpu-assume-external-call-stack-size";
pub const ASSUMED_ALLOCA_OPTION: &str = "amdgpu-assume-dynamic-stack-object-size";
pub const CFI_OPTION: &str = "amdgpu-spill-cfi-saved-regs";

/// Where a setting came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    Option,
    Object,
    Compiler,
    /// The compile command.
    Command,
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
pub struct Codegen {
    pub compiler: Chosen<Compiler>,
    pub cpu: Chosen<Target>,
    pub cov: Chosen<u32>,
    pub opt_level: Chosen<u8>,
    pub wave_size: Chosen<u32>,
    /// The stack assumed for an unknown or possibly recursive callee.
    pub external_call_bytes: u64,
    /// The stack assumed for a function's dynamic allocas.
    pub dynamic_alloca_bytes: u64,
    /// Functions save EXEC and the return address where a debugger can find them.
    pub spills_cfi_saved_regs: bool,
    /// The linked modules are internalized and optimized together first, as `-fgpu-rdc` does.
    pub optimizes_at_link: bool,
    /// The compiler that the module is meant for, where `compiler` only stands in for it.
    pub stands_in_for: Option<Compiler>,
    /// The real build differs in a way that the model does not follow. A note says how.
    pub is_approximate: bool,
}

impl Codegen {
    pub fn release(&self) -> &'static Release {
        self.compiler.value.release()
    }

    pub fn hardware(&self) -> &'static Hardware {
        self.cpu.value.hardware()
    }

    pub fn optimizes(&self) -> bool {
        self.opt_level.value > 0
    }

    /// Whether the model was checked against this very compiler and processor. If not, no size is exact.
    pub fn is_measured_model(&self) -> bool {
        !self.is_approximate && self.compiler.value.is_measured() && self.cpu.value.is_known()
    }

    /// Whether the compiler is only the likeliest of several, for a build that is known to have one of its own.
    pub fn has_doubtful_compiler(&self) -> bool {
        self.is_approximate && self.compiler.from == Basis::Default
    }

    /// The target features, as `llc -mattr` takes them.
    pub fn features(&self) -> Vec<String> {
        let mut features: Vec<String> =
            self.cpu.value.features().map(|(name, sign)| format!("{sign}{name}")).collect();
        if self.wave_size.value != self.hardware().default_wave_size {
            features.extend(["-wavefrontsize32".to_owned(), "+wavefrontsize64".to_owned()]);
        }
        features
    }

    /// What the front end would run, as `opt -passes` takes it.
    pub fn optimizer_pipeline(&self) -> String {
        format!("default<O{}>", self.opt_level.value)
    }

    /// The assumed sizes, as `llc` takes them.
    pub fn assumed_size_options(&self) -> [String; 2] {
        [(ASSUMED_CALL_OPTION, self.external_call_bytes), (ASSUMED_ALLOCA_OPTION, self.dynamic_alloca_bytes)]
            .map(|(option, bytes)| format!("-{option}={}", bytes.min(u32::MAX.into())))
    }
}
