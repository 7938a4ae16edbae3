//! Code generation, as `llc` does it.

use inkwell::llvm_sys::core::{LLVMGetBufferSize, LLVMGetBufferStart};
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::targets::FileType;

use super::instance::{self, Instance};
use super::{link, load};
use crate::target::{BUILT_IN_RELEASE, Codegen};
use crate::worker::{Compiled, Form, Ir, REMARK_PASS};

pub fn compile(
    instance: &Instance,
    modules: &[Ir<'_>],
    codegen: &Codegen,
    form: Form,
) -> Result<Compiled, String> {
    let loaded = load::load(instance, modules)?;
    if let Some(intrinsic) = loaded.unknown_intrinsics.first() {
        return Err(format!(
            "LLVM {BUILT_IN_RELEASE} cannot compile `{intrinsic}` as this module declares it: pass --toolchain"
        ));
    }
    let module = loaded.module;
    module.verify().map_err(|error| format!("LLVM refuses to compile it: {}", load::summary(&error)))?;
    load::set_code_object_version(&module, codegen.cov.value);
    link::optimize(&module, codegen)?;
    let remarks = format!("-pass-remarks-analysis={REMARK_PASS}");
    instance::set_options(codegen.assumed_size_options().into_iter().chain([remarks]));
    let machine = instance::machine(
        &codegen.cpu.value.processor,
        &codegen.features().join(","),
        codegen.opt_level.value,
    )?;
    let file_type = if form == Form::Object { FileType::Object } else { FileType::Assembly };
    let object = machine.write_to_memory_buffer(&module, file_type).map_err(|error| load::summary(&error))?;
    // Code generation reports success even after an error, such as a frame over the limit.
    let diagnostics = instance.take_diagnostics();
    match diagnostics.errors.first() {
        Some(error) => {
            Err(format!("LLVM refuses to compile it: {}", error.trim().trim_start_matches("<unknown>:0:0: ")))
        }
        None => Ok(Compiled { object: contents(&object), remarks: diagnostics.remarks }),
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
