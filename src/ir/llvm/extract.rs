//! Cuts a module down to some of its functions.

use inkwell::llvm_sys::core::*;
use rustc_hash::FxHashSet;

use super::ir::Value;
use super::load::{self, Loaded};
use super::{Instance, Ir, PassRunner, link};
use crate::support::problem::Problem;
use crate::target::{Codegen, Target};

/// The modules as text: linked, without the `dropped` functions, and through the optimizer if that is wanted.
pub fn extract(
    instance: &Instance,
    modules: &[Ir<'_>],
    codegen: &Codegen,
    dropped: &[String],
    optimizes: bool,
) -> Result<Vec<u8>, Problem> {
    let loaded = load::load(instance, modules)?;
    link::optimize_at_link(&loaded, codegen)?;
    drop_functions(&loaded, dropped, &codegen.cpu.value)?;
    if optimizes {
        PassRunner::new(&loaded, &codegen.cpu.value)?.run(&codegen.optimizer_pipeline())?;
    }
    Ok(loaded.to_text())
}

/// Empties the functions named in `dropped`, and removes those of them that nothing refers to any more.
///
/// Done in place, this leaves every other function and the order of its uses as the whole module has them.
pub fn drop_functions(loaded: &Loaded<'_>, dropped: &[String], target: &Target) -> Result<(), Problem> {
    let names: FxHashSet<&[u8]> = dropped.iter().map(|name| name.as_bytes()).collect();
    let is_dropped =
        |function: &Value<'_>| !function.is_declaration() && names.contains(function.name_bytes());
    let functions: Vec<_> = loaded.view().functions().filter(is_dropped).collect();
    for function in &functions {
        // SAFETY: it is a function with a body, and the builder is disposed of once.
        unsafe {
            let context = LLVMGetValueContext(function.raw());
            let entry =
                LLVMInsertBasicBlockInContext(context, LLVMGetEntryBasicBlock(function.raw()), c"".as_ptr());
            let builder = LLVMCreateBuilderInContext(context);
            LLVMPositionBuilderAtEnd(builder, entry);
            LLVMBuildUnreachable(builder);
            LLVMDisposeBuilder(builder);
        }
    }
    PassRunner::new(loaded, target)?.run_on(functions.iter().copied(), "unreachableblockelim")?;
    for function in functions.into_iter().filter(|function| function.is_unused()) {
        // SAFETY: nothing uses it, and its handle ends here.
        unsafe { LLVMDeleteFunction(function.raw()) };
    }
    Ok(())
}
