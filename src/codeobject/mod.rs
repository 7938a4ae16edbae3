//! Compiled code: kernel descriptors, metadata notes and assembly directives.

pub mod machine;

use crate::program::Figures;
use crate::target::{Producer, Target};

#[derive(Debug)]
pub struct CodeObject {
    pub target: Target,
    /// The code object version.
    pub version: u32,
    pub producer: Option<Producer>,
    pub kernels: Vec<CompiledKernel>,
    pub notes: Vec<String>,
}

#[derive(Debug)]
pub struct CompiledKernel {
    pub name: String,
    pub figures: Figures,
    pub notes: Vec<String>,
}

/// Reads an ELF code object.
pub fn read(_bytes: &[u8]) -> Result<CodeObject, String> {
    Err("code objects are not read yet".into())
}
