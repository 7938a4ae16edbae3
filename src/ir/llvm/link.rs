//! What the linker does to device code after joining it: `ld.lld`'s link-time optimization.

use inkwell::passes::PassBuilderOptions;

use super::load::Loaded;
use super::{instance, ir, load};
use crate::support::problem::Problem;
use crate::target::Codegen;

/// Does nothing unless the settings ask for it.
pub fn optimize_at_link(loaded: &Loaded<'_>, codegen: &Codegen) -> Result<(), Problem> {
    if !codegen.optimizes_at_link {
        return Ok(());
    }
    let level = codegen.opt_level.value;
    let machine = instance::machine_like(&codegen.cpu.value, &codegen.features().join(","), level)?;
    // Only kernels and variables are exported from a code object. LDS is lowered again by code generation, and
    // leaving it until then keeps the variables' names.
    let switches = |is_linking: bool| {
        [
            format!("-amdgpu-internalize-symbols={is_linking}"),
            format!("-amdgpu-enable-lower-module-lds={}", !is_linking),
        ]
    };
    loaded.view().functions().chain(loaded.view().variables()).for_each(ir::Value::internalize_if_hidden);
    instance::set_options(switches(true));
    let outcome = loaded.module.run_passes(&format!("lto<O{level}>"), &machine, PassBuilderOptions::create());
    instance::set_options(switches(false));
    outcome
        .map_err(|error| Problem::tool(format!("link-time optimization failed: {}", load::summary(&error))))
}
