//! Follows registers through one function, to learn its calls and its frame. Assembly and machine code share this.
//!
//! Each reader turns a function into [`Placed`] instructions. `blocks` splits them, and `routine` runs `state` over them.

mod accesses;
mod blocks;
mod instruction;
mod loop_growth;
mod memory;
mod operand;
mod paths;
mod routine;
mod state;
mod tables;
mod targets;
mod value;

pub use blocks::{Block, Placed, split};
pub use instruction::{Instruction, Kind};
pub use memory::{Address, Memory, NOT_UNDERSTOOD};
pub use operand::{FRAME_POINTER, Operand, RETURN_ADDRESS, STACK_POINTER, offset as offset_in, operand};
pub use routine::{CallSite, Destination, Routine, Stack};
pub use state::{Setting, State};
pub use tables::{MOST_BYTES_BEFORE, Tables};
pub use targets::Pointee;
pub use value::Value;
