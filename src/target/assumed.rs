//! The stack that the back end assumes for what it cannot bound, and which compilers do so.

use super::{Compiler, Release};

/// Upstream: the default of `-amdgpu-assume-external-call-stack-size`, in every release that assumes a size.
pub const ASSUMED_CALL_BYTES: u64 = 16384;
/// Upstream: likewise for `-amdgpu-assume-dynamic-stack-object-size`. Every assumed size is a multiple of it.
pub const ASSUMED_ALLOCA_BYTES: u64 = 4096;

/// Whether a compiler adds assumed sizes to a kernel's scratch, rather than leaving the stack to the runtime.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AssumedSizes {
    Added,
    NotAdded,
    /// Nothing names the compiler. All but one of the releases that could have written the code add none.
    Unlikely,
}

impl AssumedSizes {
    /// `records_dynamic_stack` is false for a kernel that has no such flag, set or clear.
    pub fn of(compiler: Option<Compiler>, cov: u32, records_dynamic_stack: bool) -> Self {
        // The flag is what replaced the assumed sizes, in version 5.
        if cov < 5 || !records_dynamic_stack {
            return Self::Added;
        }
        match compiler {
            Some(compiler) if compiler.release().guesses_end_with_cov5 => Self::NotAdded,
            Some(_) => Self::Added,
            None => Self::Unlikely,
        }
    }

    /// For code that has resource symbols such as `k.private_seg_size`, whichever compiler it names.
    pub fn with_resource_symbols(cov: u32) -> Self {
        Self::of(Some(Release::first_with_resource_symbols().compiler()), cov, true)
    }

    pub fn are_added(self) -> bool {
        self == Self::Added
    }
}
