//! Follows registers through one function, to learn its calls and its frame. Assembly and machine code share this.
//!
//! Each reader turns a function into [`Placed`] instructions. `blocks` splits them, and `routine` runs `state` over them.

mod accesses;
mod blocks;
mod instruction;
mod memory;
mod paths;
mod routine;
mod state;

pub use blocks::Placed;
pub use instruction::{Instruction, Kind, Operand, RETURN_ADDRESS, STACK_POINTER};
pub use memory::{Address, Memory, Slots};
pub use routine::{CallSite, Destination, Routine, Stack};
pub use state::{Setting, State, Value};
