//! What a prediction starts from: the user's options, the module's own word, and what else is known of it.

use serde::{Deserialize, Serialize};

use super::{Compiler, Language, Producer, Target};

/// What the user says about how IR will be compiled. Each means what it means to `llc`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct IrOptions {
    pub llvm: Option<Compiler>,
    pub cpu: Option<Target>,
    pub cov: Option<u32>,
    pub opt_level: Option<u8>,
    pub wave_size: Option<u32>,
    pub external_call_bytes: Option<u64>,
    pub dynamic_alloca_bytes: Option<u64>,
    pub spills_cfi_saved_regs: Option<bool>,
    pub measure: Measure,
    /// Link the modules of each target into one before predicting.
    pub link: bool,
}

/// Which kernels are compiled, and not only predicted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Measure {
    /// All of a source. Of IR, the risky ones for a verdict, and otherwise none.
    #[default]
    Unset,
    Nothing,
    /// Those that a prediction does not settle.
    Risky,
    All,
}

impl Measure {
    pub fn is_on(self) -> bool {
        matches!(self, Self::Risky | Self::All)
    }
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
    /// It was built with `-g`, of any level.
    pub has_debug_info: bool,
    /// For the languages that leave a mark of their own in IR.
    pub front_end: Option<Language>,
}

/// What is known of one module from outside it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Circumstances {
    /// The compiler that will run on it, or that the user named with `--llc`.
    pub runs: Option<Compiler>,
    /// The compiler that the module is meant for, where that is not the one that runs.
    pub stands_in_for: Option<Compiler>,
    /// The compiler for a module that names none.
    pub fallback_compiler: Option<Compiler>,
    /// The processor for a module that names none.
    pub fallback_cpu: Option<Target>,
    /// The target that its bundle or its compile command names.
    pub wrapped_for: Option<Target>,
    /// The compiled code that it is compared with.
    pub built_as: Option<Build>,
    /// The options of the build that it was made for.
    pub command: Option<CommandOptions>,
    /// What Triton's metadata says.
    pub recorded: RecordedSettings,
    /// The user has named the program that compiles it.
    pub has_named_llc: bool,
}

/// What a front end has recorded beside a module, for settings that the module itself may not name.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct RecordedSettings {
    pub compiler: Option<Compiler>,
    pub target: Option<Target>,
    pub wave_size: Option<u32>,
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

/// What a compile command tells the back end, and IR does not record.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CommandOptions {
    pub opt_level: u8,
    pub external_call_bytes: Option<u64>,
    pub dynamic_alloca_bytes: Option<u64>,
    pub spills_cfi_saved_regs: bool,
    /// The build optimizes the module once more as it links it alone, which the IR has not been through.
    pub is_optimized_again: bool,
    /// Its other `-mllvm` options. A real compiler is given them; the model does not follow them.
    pub other_llvm_options: Vec<String>,
}

impl Circumstances {
    /// The compiler that the compared code names, else the one that the module names or has recorded beside it.
    pub fn named_compiler(&self, module: &ModuleFacts) -> Option<Compiler> {
        self.built_by().or_else(|| module.producer.as_ref()?.compiler).or(self.recorded.compiler)
    }

    pub(super) fn built_by(&self) -> Option<Compiler> {
        self.built_as.as_ref()?.producer.as_ref()?.compiler
    }
}
