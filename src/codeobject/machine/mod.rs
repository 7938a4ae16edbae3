//! Functions, calls and frames, recovered from machine code.
//!
//! [`KernelBytes`] needs no disassembler and says whether `read`, which does, is worth running.

mod opcodes;
mod prefilter;
#[cfg(feature = "llvm")]
mod recover;

pub use prefilter::{KernelBytes, has_line_table, holds_only_kernels, may_grow_stack, why_unreadable};
#[cfg(feature = "llvm")]
pub use recover::{Disassembler, read};
use serde::{Deserialize, Serialize};

use crate::program::{FunctionId, Inspection, Location, Program, StackObject};
use crate::support::note::Note;
use crate::support::problem::Problem;

/// What to read of one code object. It is all done in one go, so that no function is decoded twice.
#[derive(Debug, Serialize, Deserialize)]
pub struct Request {
    pub recovers_calls: bool,
    pub kernels: Vec<WantedKernel>,
    /// Whether all that a pointer can reach counts among a kernel's callees.
    pub follows_pointers: bool,
    pub wants_pressure: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct WantedKernel {
    /// Among the object's kernels. Local kernels of linked objects can share a name.
    pub position: usize,
    pub needs: Needs,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Needs {
    pub location: bool,
    pub variables: bool,
    pub inspection: bool,
    /// All three of those for each function that it calls.
    pub callees: bool,
    /// Whether its own code uses LDS.
    pub lds: bool,
}

/// The answer to a [`Request`].
#[derive(Debug, Serialize, Deserialize)]
pub struct Reading {
    pub recovered: Option<Recovered>,
    /// One for each that was wanted.
    pub kernels: Vec<Inspected>,
    pub callees: Vec<(FunctionId, Inspected)>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Recovered {
    pub program: Program,
    /// By position among the object's kernels.
    pub kernels: Vec<RecoveredKernel>,
    /// The functions whose frames a dynamic stack may have to hold, and that nothing bounds.
    pub unbounded: Vec<FunctionId>,
    pub notes: Vec<Note>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RecoveredKernel {
    /// Its place in the program, or why some code that it reaches could not be followed.
    pub function: Result<FunctionId, Problem>,
    /// Whether any of the code that was decoded for its calls does.
    pub uses_lds: bool,
}

/// What [`Needs`] asked of one function.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Inspected {
    pub location: Option<Location>,
    /// The variables that debug information places in its frame.
    pub variables: Vec<StackObject>,
    pub inspection: Option<Result<Inspection, Problem>>,
    /// `None` if it was not asked, or its code could not be decoded.
    pub uses_lds: Option<bool>,
}
