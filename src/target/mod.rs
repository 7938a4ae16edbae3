//! What code is compiled for, and by what: processors, LLVM releases and their settings.

mod abi;
mod choice;
mod id;
mod occupancy;
mod processor;
mod producer;
mod release;
mod rows;
mod toolchain;

pub use abi::*;
pub use id::Target;
pub use occupancy::{BARRIERS_PER_CU, ComputeUnit};
pub use processor::{Agprs, Hardware};
pub use producer::Producer;
pub use release::*;
pub use toolchain::{BUILT_IN_RELEASE, Basis, Build, Chosen, IrOptions, ModuleFacts, Toolchain};
