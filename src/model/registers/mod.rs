//! What register allocation adds to a frame, as far as IR can tell, and whether that is certain.
//!
//! Upstream: `SILowerSGPRSpills`, `SIFrameLowering::determineCalleeSaves`, and interprocedural register allocation.
//!
//! Functions are compiled callees first. The back end therefore knows which registers a callee in the same module
//! leaves alone, and keeps values there across the call. Across any other call, values need callee-saved registers,
//! which the function must itself save on the stack. Scalar registers are saved in the lanes of a VGPR, which then
//! is saved too.
//!
//! A frame is called certain only if the function is so small that none of this can turn out otherwise.

mod allocation;
mod convention;
mod saves;
mod spills;
mod unoptimized;
mod usage;
mod words;

pub use allocation::Saves;
pub use convention::most_saved_bytes;
pub use usage::Allocator;

#[cfg(feature = "llvm")]
mod scan;

#[cfg(feature = "llvm")]
pub use scan::{count_lasting_values, measure_pressure, scan};
