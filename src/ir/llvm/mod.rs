//! The only code that calls LLVM, or knows which release it is. It knows nothing of how the back end behaves.
//!
//! inkwell owns the context, modules, target and passes. Its value accessors panic on valid IR
//! (metadata operands, target types), so `ir` reads values through the C API instead. No type of either leaves here.
#![allow(unsafe_code, reason = "LLVM's C API")]

mod plain;

pub use plain::*;

#[cfg(feature = "llvm")]
mod compile;
#[cfg(feature = "llvm")]
mod disassemble;
#[cfg(feature = "llvm")]
mod extract;
#[cfg(feature = "llvm")]
mod facts;
#[cfg(feature = "llvm")]
mod fatal;
#[cfg(feature = "llvm")]
mod instance;
#[cfg(feature = "llvm")]
pub mod ir;
#[cfg(feature = "llvm")]
mod link;
#[cfg(feature = "llvm")]
mod load;
#[cfg(feature = "llvm")]
mod passes;
#[cfg(feature = "llvm")]
mod write;

#[cfg(feature = "llvm")]
pub use compile::compile;
#[cfg(feature = "llvm")]
pub use disassemble::read_code;
#[cfg(feature = "llvm")]
pub use extract::extract;
#[cfg(feature = "llvm")]
pub use facts::facts;
#[cfg(feature = "llvm")]
pub use fatal::{die, die_on_fatal_errors};
#[cfg(feature = "llvm")]
pub use instance::Instance;
#[cfg(feature = "llvm")]
pub use link::optimize_at_link;
#[cfg(feature = "llvm")]
pub use load::load;
#[cfg(feature = "llvm")]
pub use passes::PassRunner;

/// What replaces `amdgcn.` in the name of an intrinsic that a module declares otherwise than the built-in LLVM does.
#[cfg(feature = "llvm")]
pub const CHANGED_INTRINSIC: &str = "amdgcn.changed.";
