//! The only user of LLVM: IR to plain data, code generation, rewriting and disassembly.
//!
//! inkwell owns the context, modules, target and passes. Its value accessors panic on valid IR
//! (metadata operands, target types), so `ir` reads values through the C API instead.
#![allow(unsafe_code, reason = "LLVM's C API")]

mod compile;
mod disassemble;
mod facts;
mod instance;
mod ir;
mod jobs;
mod link;
mod load;
mod passes;
mod read;
mod serve;

pub use jobs::InProcess;
pub use serve::serve;
