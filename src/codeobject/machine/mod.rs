//! Functions, calls and frames, recovered from machine code.
//!
//! [`Calls`] needs no disassembler and says whether `recover`, which does, is worth running.

mod opcodes;
mod prefilter;
#[cfg(feature = "llvm")]
mod recover;

pub use prefilter::{Calls, holds_only_kernels, may_grow_stack, why_unreadable};
#[cfg(feature = "llvm")]
pub use recover::{Disassembler, inspect, recover};
use serde::{Deserialize, Serialize};

use crate::program::{FunctionId, Inspection, Location, Program, StackObject};
use crate::support::note::Note;
use crate::support::problem::Problem;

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
    pub function: Result<FunctionId, Problem>,
}

/// A function to inspect.
#[derive(Debug, Serialize, Deserialize)]
pub struct Wanted {
    /// Its symbol serves where its entry is not known.
    pub name: String,
    pub entry: Option<u32>,
    /// The symbol of a kernel that reaches it, and so sets its mode.
    pub kernel: String,
    /// If not, only its place in the source is wanted.
    pub needs_code: bool,
}

/// The answer for one [`Wanted`].
#[derive(Debug, Serialize, Deserialize)]
pub struct Inspected {
    pub location: Option<Location>,
    /// The variables that debug information places in its frame.
    pub variables: Vec<StackObject>,
    pub inspection: Option<Result<Inspection, Problem>>,
}
