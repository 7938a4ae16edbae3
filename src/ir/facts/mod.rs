//! Copies the facts of a module into a [`Program`]. Nothing here depends on which compiler will compile it.

mod assembly;
mod calls;
mod counted_loops;
mod dynamic_allocas;
pub mod flow;
mod function;
mod globals;
pub mod offsets;
mod reader;
mod targets;
mod words;

pub use assembly::named_registers;
pub use function::{Reading, read_function};
pub use globals::complete_program;
pub use reader::{Reader, functions};
pub use words::{MOST_WORDS, capped_words, words};

use crate::ir::llvm::ir::Module;
use crate::program::Program;
use crate::support::problem::Problem;

/// The module as it is.
pub fn program(module: Module<'_>) -> Result<Program, Problem> {
    let reader = Reader::new(module)?;
    let functions = reader.functions.iter().map(|&function| read_function(&reader, function).function);
    Ok(complete_program(&reader, functions.collect()))
}
