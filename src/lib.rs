//! Predicts, explains and gates the scratch, stack and LDS use of AMD GPU kernels.

// Data flows down this list: a module imports only from the groups above its own.
mod problem;
mod quantity;
mod suggest;
mod symbol;

mod program;
mod target;

mod input;

mod codeobject;

#[cfg(feature = "llvm")]
mod llvm;
mod worker;

mod backend;

mod launch;
mod need;

mod analysis;

mod compare;
mod fix;
mod gate;
mod lint;

mod cli;
mod render;

#[doc(hidden)]
pub use cli::main as cli_main;
#[cfg(feature = "llvm")]
#[doc(hidden)]
pub use llvm::serve as worker_main;
