//! Compiled code: kernel descriptors, metadata notes and assembly directives.

mod assembly;
mod binary;
mod cfg;
mod descriptor;
mod elf;
mod flow;
mod inspect;
mod instruction;
mod kernels;
pub mod machine;
mod metadata;

use crate::program::{Figures, FunctionId, Program};
use crate::support::note::{Note, NoteKind};
use crate::support::problem::Problem;
use crate::target::{Producer, Target};
pub use elf::code_sizes;

/// What `llc` calls the processor when it is given none.
const DEFAULT_PROCESSOR: &str = "gfx700";
const LATEST_VERSION: u32 = 6;
/// How the variable begins that clang adds to each HIP module.
const HIP_MARK: &str = "__hip_cuid_";

/// How Triton begins its `llvm.ident`, and what it calls itself in debug information.
const TRITON_IDENT: &str = "Triton version";
const TRITON_PRODUCER: &str = "triton";

#[derive(Debug)]
pub struct CodeObject {
    pub target: Target,
    /// False if `target` is only the compiler's placeholder.
    pub names_processor: bool,
    /// The code object version.
    pub version: u32,
    pub producer: Option<Producer>,
    /// It names Triton as its compiler, or as the producer of its debug information.
    pub is_from_triton: bool,
    pub kernels: Vec<CompiledKernel>,
    pub notes: Vec<Note>,
    /// Functions, frames and calls. Only assembly spells them out.
    pub program: Option<Program>,
}

#[derive(Debug)]
pub struct CompiledKernel {
    pub name: String,
    pub figures: Figures,
    pub notes: Vec<Note>,
    /// Its metadata names the types of its arguments, as only OpenCL's does.
    pub names_types: bool,
    /// Its place in [`CodeObject::program`].
    pub function: Option<FunctionId>,
}

pub fn is_elf(bytes: &[u8]) -> bool {
    bytes.starts_with(goblin::elf::header::ELFMAG)
}

/// How many of `bytes` belong to the code object that they start with. `None` if it is damaged.
pub fn length(bytes: &[u8]) -> Option<usize> {
    Some(elf::Elf::parse(bytes).ok()?.length)
}

/// Reads an ELF code object, or else assembly.
pub fn read(bytes: &[u8]) -> Result<CodeObject, Problem> {
    read_with(bytes, false)
}

/// Reads as [`read`] does. For assembly it can also count the live registers of each function.
pub fn read_with(bytes: &[u8], wants_pressure: bool) -> Result<CodeObject, Problem> {
    let mut object = if is_elf(bytes) { binary::read(bytes) } else { assembly::read(bytes, wants_pressure) }?;
    if !object.names_processor {
        object.notes.push(NoteKind::Assumption.note(format!(
            "{} is what llc writes when it runs without -mcpu, and the file names no other processor; \
             limits and launch sizes may not be those of the real one",
            object.target
        )));
    } else if !object.target.is_known() {
        object.notes.push(NoteKind::Approximation.note(format!(
            "{} is not a processor that this version knows; its limits are taken to be those of {}",
            object.target.processor,
            object.target.modelled_processor()
        )));
    }
    Ok(object)
}

/// The compiler among those that a file names. Its back end is at least as new as any module it linked.
fn compiler<'a>(names: impl Iterator<Item = &'a str>, is_from_julia: bool) -> Option<Producer> {
    if is_from_julia {
        return Some(Producer::julia());
    }
    let named = names.filter(|name| !name.trim().is_empty()).map(Producer::parse);
    named.min_by_key(|producer| (producer.text.starts_with("Linker:"), std::cmp::Reverse(producer.version())))
}
