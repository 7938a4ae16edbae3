//! The calling convention: what goes on the stack, and which calls become tail calls.
//!
//! Upstream: `SITargetLowering::LowerCall` and `AMDGPUCallingConv.td`.

mod lower;

pub use lower::{add_temporaries, choose_tail_calls, incoming_stack_bytes, variadic_bytes};

with_llvm! {
    mod scan;
    mod tail_position;

    pub use scan::{scan_abi, scan_site};
    pub use tail_position::precedes_return_block;
}
