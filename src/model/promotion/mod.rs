//! Alloca promotion: which stack objects go to registers, and which to LDS.
//!
//! Upstream: `AMDGPUPromoteAlloca`. It is modelled and not run, because the releases differ widely.

mod decide;

pub use decide::promote;

with_llvm! {
    mod scan;

    pub use decide::in_registers;
    pub use scan::scan;
}
