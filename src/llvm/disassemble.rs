//! LLVM's disassembler, applied to a code object.

use crate::codeobject::machine::Recovered;

pub fn recover(_object: &[u8]) -> Result<Recovered, String> {
    Err("machine code is not read yet".into())
}
