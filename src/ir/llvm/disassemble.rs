//! LLVM's disassembler, applied to a code object.

use std::ffi::{CStr, CString};
use std::ptr;
use std::sync::Once;

use inkwell::llvm_sys::disassembler::{
    LLVMCreateDisasmCPUFeatures, LLVMDisasmContextRef, LLVMDisasmDispose, LLVMDisasmInstruction,
};
use inkwell::targets::{InitializationConfig, Target};

use crate::codeobject::machine::{self, Disassembler, Reading, Request};
use crate::support::problem::Problem;
use crate::target::TRIPLE;

const LONGEST_TEXT: usize = 512;

// llvm-sys does not declare it.
unsafe extern "C" {
    fn LLVMInitializeAMDGPUDisassembler();
}

pub fn read_code(object: &[u8], request: &Request) -> Result<Reading, Problem> {
    machine::read(object, request, &open)
}

fn open(processor: &str, wave_size: u32) -> Result<Box<dyn Disassembler>, Problem> {
    Ok(Box::new(Context::open(processor, wave_size)?))
}

struct Context {
    raw: LLVMDisasmContextRef,
    text: [u8; LONGEST_TEXT],
}

impl Context {
    fn open(processor: &str, wave_size: u32) -> Result<Self, Problem> {
        static INITIALIZE: Once = Once::new();
        INITIALIZE.call_once(|| {
            Target::initialize_amd_gpu(&InitializationConfig::default());
            // SAFETY: it takes no arguments, and the target that it adds to is registered.
            unsafe { LLVMInitializeAMDGPUDisassembler() };
        });
        let target = crate::target::Target::new(processor);
        let name = CString::new(target.encoded_as()).map_err(Problem::input)?;
        // Without it, LLVM refuses the 16-bit registers that newer compilers use from gfx11 on.
        let halves = if processor.starts_with("gfx11") || processor.starts_with("gfx12") {
            ",+real-true16"
        } else {
            ""
        };
        let features = CString::new(format!("+wavefrontsize{wave_size}{halves}")).map_err(Problem::input)?;
        let triple = CString::new(TRIPLE).map_err(Problem::input)?;
        // SAFETY: the strings end in NUL and outlive the call, and the callbacks are optional.
        let raw = unsafe {
            let triple = triple.as_ptr();
            let name = name.as_ptr();
            let features = features.as_ptr();
            LLVMCreateDisasmCPUFeatures(triple, name, features, ptr::null_mut(), 0, None, None)
        };
        if raw.is_null() {
            return Err(Problem::tool(format!("LLVM has no disassembler for {processor}")));
        }
        Ok(Self { raw, text: [0; LONGEST_TEXT] })
    }
}

impl Disassembler for Context {
    fn decode(&mut self, code: &[u8]) -> Option<(usize, &str)> {
        // SAFETY: the context is live, both lengths are those of their buffers, and LLVM only reads `code`.
        let size = unsafe {
            let text = self.text.as_mut_ptr().cast();
            let room = self.text.len();
            LLVMDisasmInstruction(self.raw, code.as_ptr().cast_mut(), code.len() as u64, 0, text, room)
        };
        let text = CStr::from_bytes_until_nul(&self.text).ok()?.to_str().ok()?;
        (size > 0).then_some((size, text))
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: the context is live and is not used again.
        unsafe { LLVMDisasmDispose(self.raw) };
    }
}
