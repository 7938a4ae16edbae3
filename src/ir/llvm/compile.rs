//! Code generation, as `llc` does it.

use inkwell::targets::FileType;

use super::instance::{self, Instance};
use super::write::contents;
use super::{BUILT_IN, Compiled, Form, Ir, REMARK_PASS, Request, extract, link, load};
use crate::support::problem::Problem;
use crate::target::Codegen;

pub fn compile(
    instance: &Instance,
    modules: &[Ir<'_>],
    codegen: &Codegen,
    request: &Request,
) -> Result<Compiled, Problem> {
    let loaded = load::load(instance, modules)?;
    if let Some(intrinsic) = loaded.unknown_intrinsics.first() {
        return Err(Problem::tool(format!(
            "{BUILT_IN} cannot compile `{intrinsic}` as this module declares it: pass --toolchain"
        )));
    }
    let module = &loaded.module;
    module
        .verify()
        .map_err(|error| Problem::tool(format!("LLVM refuses to compile it: {}", load::summary(&error))))?;
    load::set_code_object_version(module, codegen.cov.value);
    link::optimize_at_link(&loaded, codegen)?;
    extract::drop_functions(&loaded, &request.dropped, &codegen.cpu.value)?;
    let remarks = format!("-pass-remarks-analysis={REMARK_PASS}");
    instance::set_options(codegen.assumed_size_options().into_iter().chain([remarks]));
    let machine = instance::machine(
        &codegen.cpu.value.processor,
        &codegen.features().join(","),
        codegen.opt_level.value,
    )?;
    // Only the comments say which of the user's lines a function of Base was inlined into.
    machine.set_asm_verbosity(loaded.is_from_julia());
    let file_type = if request.form == Form::Object { FileType::Object } else { FileType::Assembly };
    instance::set_options(request.llvm_options.iter().cloned());
    let object = machine.write_to_memory_buffer(module, file_type);
    // Options hold for the whole process, and so for its next job.
    instance::set_options(
        request.llvm_options.iter().filter_map(|option| Some(format!("{}=0", option.split_once('=')?.0))),
    );
    let object = object.map_err(|error| Problem::tool(load::summary(&error)))?;
    // Code generation reports success even after an error, such as a frame over the limit.
    let diagnostics = instance.take_diagnostics();
    match diagnostics.errors.first() {
        Some(error) => Err(Problem::tool(format!(
            "LLVM refuses to compile it: {}",
            error.trim().trim_start_matches("<unknown>:0:0: ")
        ))),
        None => Ok(Compiled { object: contents(&object), remarks: diagnostics.remarks }),
    }
}
