//! The boundary to LLVM: the jobs that need it, and the processes that do them.
//!
//! LLVM aborts or crashes on some input and is slow to load, so the command line never links it.

mod interrupt;
mod job;
mod limits;
mod pool;
mod process;
mod timed;
mod wire;

pub use interrupt::Interrupt;
pub use job::*;
pub use limits::Limits;
pub use pool::Workers;

#[cfg(feature = "llvm")]
mod external;
#[cfg(feature = "llvm")]
mod in_process;
#[cfg(feature = "llvm")]
mod serve;

#[cfg(feature = "llvm")]
pub use in_process::InProcess;
#[cfg(feature = "llvm")]
pub use serve::serve;
