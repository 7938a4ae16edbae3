//! The calling convention: what goes on the stack, and which calls become tail calls.
//!
//! Upstream: `SITargetLowering::LowerCall` and `AMDGPUCallingConv.td`.

mod lower;

pub use lower::{add_temporaries, choose_tail_calls, incoming_stack_bytes, variadic_bytes};

#[cfg(feature = "llvm")]
mod scan;
#[cfg(feature = "llvm")]
mod tail_position;

#[cfg(feature = "llvm")]
pub use scan::{scan_abi, scan_site};
#[cfg(feature = "llvm")]
pub use tail_position::precedes_return_block;
