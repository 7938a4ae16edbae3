//! Follows registers through one function, to learn its calls and its frame. Assembly and machine code share this.
//!
//! `routine` runs a `state` over the function's control-flow graph until nothing changes, and then reads the results off it.

mod accesses;
mod loop_growth;
mod memory;
mod routine;
mod state;
mod tables;
mod targets;
mod value;
mod virtual_calls;

pub use memory::{Memory, NOT_UNDERSTOOD};
pub use routine::{CallSite, Destination, Routine, Stack};
pub use state::{Setting, State};
pub use tables::{MOST_BYTES_BEFORE, Tables};
pub use targets::Pointee;
pub use value::Value;
pub use virtual_calls::vtable_slots;
