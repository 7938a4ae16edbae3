//! Functions, calls and frames, recovered from machine code.
//!
//! [`Calls`] needs no disassembler and says whether `recover`, which does, is worth running.

mod opcodes;
mod prefilter;
#[cfg(feature = "llvm")]
mod recover;

pub use prefilter::{Calls, holds_only_kernels, may_grow_stack, why_unreadable};
#[cfg(feature = "llvm")]
pub use recover::{Disassembler, recover};
use serde::{Deserialize, Serialize};

use crate::note::Note;
use crate::program::{FunctionId, Program};

#[derive(Debug, Serialize, Deserialize)]
pub struct Recovered {
    pub program: Program,
    /// In the order of their descriptors.
    pub kernels: Vec<RecoveredKernel>,
    /// The functions whose frames a dynamic stack may have to hold, and that nothing bounds.
    pub unbounded: Vec<FunctionId>,
    pub notes: Vec<Note>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct RecoveredKernel {
    pub name: String,
    /// Its place in the program, or why some code that it reaches could not be followed.
    pub function: Result<FunctionId, String>,
}
