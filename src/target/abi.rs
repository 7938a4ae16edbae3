//! Names and sizes that hold for every processor and release.

pub const TRIPLE: &str = "amdgcn-amd-amdhsa";

/// The module flag that holds the code object version, and its name before LLVM 19.
pub const COV_FLAG: &str = "amdhsa_code_object_version";
pub const OLD_COV_FLAG: &str = "amdgpu_code_object_version";

/// The bytes of one lane of a register, which is also the unit of the stack.
pub const WORD: u64 = 4;

/// The most threads in a work-group.
pub const MAX_BLOCK_SIZE: u32 = 1024;

/// A result that takes more VGPRs than this is returned in memory.
pub const RESULT_REGISTERS: u64 = 32;

/// What the stack pointer is aligned to at a call, in bytes of one lane.
pub const STACK_ALIGN: u64 = 16;

pub mod address_space {
    pub const FLAT: u32 = 0;
    pub const GLOBAL: u32 = 1;
    pub const REGION: u32 = 2;
    pub const LDS: u32 = 3;
    pub const CONSTANT: u32 = 4;
    pub const PRIVATE: u32 = 5;
}

/// String attributes of functions.
pub mod attribute {
    pub const WAVES_PER_EU: &str = "amdgpu-waves-per-eu";
    /// Clang puts this on an OpenMP kernel whose clauses set its launch bound. A bare one has none.
    pub const OPENMP_THREAD_LIMIT: &str = "omp_target_thread_limit";
    pub const REGISTER_CAP: &str = "amdgpu-num-vgpr";
    pub const WORK_GROUP_SIZE: &str = "amdgpu-flat-work-group-size";
    pub const UNIFORM_GROUPS: &str = "uniform-work-group-size";
    pub const NO_FLAT_SCRATCH_INIT: &str = "amdgpu-no-flat-scratch-init";
    pub const NO_AGPR: &str = "amdgpu-no-agpr";
    pub const AGPR_ALLOC: &str = "amdgpu-agpr-alloc";
    pub const NO_LDS_KERNEL_ID: &str = "amdgpu-no-lds-kernel-id";
    /// Each names a function that a later pass makes this one call.
    pub const TRACING_ATTRIBUTES: [&str; 4] = [
        "instrument-function-entry",
        "instrument-function-exit",
        "instrument-function-entry-inlined",
        "instrument-function-exit-inlined",
    ];
}

/// The values of an ELF header's `EI_OSABI`.
pub mod os {
    pub const NONE: u8 = 0;
    pub const HSA: u8 = 64;
    pub const PAL: u8 = 65;
    pub const MESA: u8 = 66;
}

/// Whether a list such as `+xnack,-cumode` turns a feature on or off. The last mention counts.
pub fn feature_in(features: &str, name: &str) -> Option<bool> {
    let mention = features.rsplit(',').find(|feature| feature.get(1..) == Some(name));
    mention.map(|feature| feature.starts_with('+'))
}
