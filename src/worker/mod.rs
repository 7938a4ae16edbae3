//! The boundary to LLVM: the jobs it does, and the processes that do them.
//!
//! LLVM aborts or crashes on some input and is slow to load, so the command line never links it.

pub mod external;
mod job;
mod limits;
mod pool;
mod process;
pub mod wire;

pub use job::*;
pub use limits::Limits;
pub use pool::Workers;
