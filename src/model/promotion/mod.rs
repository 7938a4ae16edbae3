//! Alloca promotion: which stack objects go to registers, and which to LDS.
//!
//! Upstream: `AMDGPUPromoteAlloca`. It is modelled and not run, because the releases differ widely.

mod decide;

pub use decide::promote;

#[cfg(feature = "llvm")]
mod scan;

#[cfg(feature = "llvm")]
pub use decide::in_registers;
#[cfg(feature = "llvm")]
pub use scan::scan;
