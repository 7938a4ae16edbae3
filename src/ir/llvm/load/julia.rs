//! Julia's IR, and those of its dumps that are not what its back end gets.

use memchr::memmem;

use super::{Loaded, module_flag};
use crate::ir::llvm::ir::Module;
use crate::names::julia;
use crate::support::problem::Problem;

impl Loaded<'_> {
    /// GPUCompiler lists its kernels in `julia.kernel`. Any one of these signs can be missing.
    pub fn is_from_julia(&self) -> bool {
        let module = self.view();
        !module.named_metadata(c"julia.kernel").is_empty()
            || module_flag(&self.module, "julia.debug_level").is_some()
            || module.functions().any(|function| julia::is_kernel(&function.name()))
            || self.has_compile_unit_with("language: DW_LANG_Julia")
    }
}

/// `@device_code_llvm` prints one function, without its callees, its variables and the attribute with its processor.
pub fn require_whole_module(text: &[u8]) -> Result<(), Problem> {
    if memmem::find(text, b"target triple").is_some() {
        return Ok(());
    }
    if String::from_utf8_lossy(text).lines().any(is_printed_by_julia) {
        return Err(Problem::input(
            "this is one function of a module of Julia's: print all of it with \
                    `@device_code_llvm dump_module=true raw=true`, or use `@device_code dir=...`",
        ));
    }
    Ok(())
}

/// A comment on the source line, or the head of a kernel.
fn is_printed_by_julia(line: &str) -> bool {
    let is_comment = line.starts_with(';') && line.contains(" @ ") && line.contains(" within `");
    is_comment || (line.starts_with("define ") && line.split(['@', '(']).any(julia::is_kernel))
}

/// Julia's optimizer replaces each call of a `julia.*` function. Before that, they look like external calls.
pub fn require_optimized(module: Module<'_>) -> Result<(), Problem> {
    let mut called = module.functions().filter(|function| function.is_declaration() && !function.is_unused());
    match called.find(|function| function.name_bytes().starts_with(b"julia.")) {
        Some(function) => Err(Problem::input(format!(
            "this is Julia's IR before it is optimized, which still calls `{}`: give the `.opt.ll` that \
             `@device_code dir=...` writes, or the whole folder",
            function.name()
        ))),
        None => Ok(()),
    }
}
