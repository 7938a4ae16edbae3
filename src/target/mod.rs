//! What code is compiled for, and by what: processors, LLVM releases and their settings.

mod choice;
mod id;
mod processor;
mod producer;
mod release;
mod rows;
mod toolchain;

pub use id::Target;
pub use processor::{Agprs, Hardware};
pub use producer::Producer;
pub use release::*;
pub use toolchain::{BUILT_IN_RELEASE, Basis, Build, Chosen, IrOptions, ModuleFacts, Toolchain};
