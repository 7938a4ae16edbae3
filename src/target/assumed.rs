//! The stack that the back end assumes for what it cannot bound, and which compilers do so.

use super::Compiler;

/// Upstream: the default of `-amdgpu-assume-external-call-stack-size`, in every release that assumes a size.
pub const ASSUMED_CALL_BYTES: u64 = 16384;
/// Upstream: likewise for `-amdgpu-assume-dynamic-stack-object-size`. Every assumed size is a multiple of it.
pub const ASSUMED_ALLOCA_BYTES: u64 = 4096;

/// Whether a compiler adds assumed sizes to a kernel's scratch, rather than leaving the stack to the runtime.
pub fn assumes_sizes(compiler: Option<Compiler>, cov: u32) -> bool {
    cov < 5 || compiler.is_some_and(|compiler| !compiler.release().guesses_end_with_cov5)
}
