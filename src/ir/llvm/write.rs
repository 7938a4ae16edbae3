//! A module or a buffer of LLVM's, as bytes.

use inkwell::llvm_sys::core::{LLVMGetBufferSize, LLVMGetBufferStart};
use inkwell::memory_buffer::MemoryBuffer;

use super::load::Loaded;

impl Loaded<'_> {
    pub fn to_text(&self) -> Vec<u8> {
        self.module.print_to_string().to_bytes().to_vec()
    }

    pub fn to_bitcode(&self) -> Vec<u8> {
        contents(&self.module.write_bitcode_to_memory())
    }
}

/// A buffer's bytes, without the terminator that inkwell's accessor counts.
pub fn contents(buffer: &MemoryBuffer<'_>) -> Vec<u8> {
    // SAFETY: the buffer is alive, and holds that many bytes.
    unsafe {
        let raw = buffer.as_mut_ptr();
        std::slice::from_raw_parts(LLVMGetBufferStart(raw).cast(), LLVMGetBufferSize(raw)).to_vec()
    }
}
