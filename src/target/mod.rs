//! What code is compiled for, and by what: processors, releases of LLVM and ROCm, and their settings.

mod abi;
mod assumed;
mod choice;
mod codegen;
mod compiler;
mod id;
mod language;
mod occupancy;
mod options;
mod processor;
mod producer;
mod release;
mod rows;

pub use abi::*;
pub use assumed::{ASSUMED_ALLOCA_BYTES, ASSUMED_CALL_BYTES, AssumedSizes};
pub use codegen::*;
pub use compiler::{Compiler, Lineage, RocmVersion};
pub use id::Target;
pub use language::Language;
pub use occupancy::{BARRIERS_PER_CU, ComputeUnit};
pub use options::{Build, Circumstances, CommandOptions, IrOptions, Measure, ModuleFacts, RecordedSettings};
pub use processor::{Agprs, Hardware};
pub use producer::Producer;
pub use release::*;
