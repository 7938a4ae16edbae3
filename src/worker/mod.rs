//! The boundary to LLVM: the jobs that need it, and the processes that do them.
//!
//! LLVM aborts or crashes on some input and is slow to load, so the command line never links it.

mod interrupt;
mod job;
mod limits;
mod pool;
mod process;
mod wire;

pub use interrupt::Interrupt;
pub use job::*;
pub use limits::Limits;
pub use pool::Workers;

with_llvm! {
    mod external;
    mod in_process;
    mod serve;

    pub use in_process::InProcess;
    pub use serve::serve;
}
