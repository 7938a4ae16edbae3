//! The programs that are run: the worker that links LLVM, the user's toolchains, and the commands of their build.

mod folder;
pub mod sources;
pub mod toolchain;
pub mod worker;

pub use folder::{TemporaryFolder, remove_folders_on_signals};
