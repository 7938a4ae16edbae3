//! LLVM IR: what its text tells without LLVM, the bindings to LLVM, and the facts that are copied out of a module.

#[cfg(feature = "llvm")]
pub mod facts;
pub mod llvm;
pub mod text;
