//! The *reported* figures, predicted: a model of one release of LLVM's AMDGPU back end, quirks included.
//!
//! Upstream: the pipeline of `AMDGPUTargetMachine.cpp`.
//!
//! The folders follow the back end's subjects, and the work has three steps:
//!
//! 1. [`scan`] runs in the worker, as only that sees instructions. It runs the passes that come before instruction
//!    selection, and notes what the later steps depend on. Each subject's part of this is called `scan`.
//! 2. [`lower`] lays out LDS, promotes allocas, lowers calls, shares slots, and lays out frames, callees first.
//! 3. [`predict`] carries sizes and flags up the call graph, into each kernel's descriptor.
//!
//! Each file names what it copies. Each constant says where it comes from: the ABI, upstream's source, a fit to
//! measurements (`empirical`), or a limit on our own work.

mod attributes;
mod calls;
mod descriptor;
mod empirical;
mod frame;
mod inputs;
mod lds;
mod lower;
mod measured;
mod order;
mod overallocation;
mod partitions;
mod prediction;
mod promotion;
mod propagation;
mod registers;
mod slots;
mod subtarget;
mod unsupported;

pub use attributes::final_attributes;
pub use inputs::Scanned;
pub use lds::LdsShare;
pub use lower::{Lowered, lower, predict};
pub use measured::Measurement;
pub use overallocation::mark_overallocation_in_compiled_code;
pub use partitions::ModuleSplitter;
pub use prediction::*;
pub use unsupported::limit_violations;

#[cfg(feature = "llvm")]
mod intrinsics;
#[cfg(feature = "llvm")]
mod pipeline;
#[cfg(feature = "llvm")]
mod temporaries;
#[cfg(feature = "llvm")]
mod uniformity;

#[cfg(feature = "llvm")]
pub use pipeline::scan;
