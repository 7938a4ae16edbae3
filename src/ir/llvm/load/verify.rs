//! Verification, which lets pass what has a lint of its own or is only newer. Code generation can hang without it.

use inkwell::module::Module;
use inkwell::targets::TargetTriple;

use super::{Loaded, summary};
use crate::ir::llvm::BUILT_IN;
use crate::ir::llvm::CHANGED_INTRINSIC;
use crate::ir::llvm::ir::{self, Opcode, Value};
use crate::support::note::NoteKind;
use crate::support::phrase::first_few;
use crate::support::problem::Problem;
use crate::target::TRIPLE;
use crate::target::address_space::PRIVATE;

/// How the verifier's complaints about the declaration of an intrinsic begin.
const CHANGED_SIGNATURE: [&str; 5] = [
    "Intrinsic has incorrect",
    "Intrinsic name not mangled correctly",
    "Intrinsic was not defined with variable arguments",
    "Callsite was not defined with variable arguments",
    "immarg operand has non-immediate parameter",
];

/// Leaves the module with the standard triple.
pub fn verify(loaded: &mut Loaded<'_>) -> Result<(), Problem> {
    let triple = TargetTriple::create(TRIPLE);
    loaded.module.set_triple(&triple);
    let Err(first) = loaded.module.verify() else { return Ok(()) };
    let complaints = first.to_string_lossy();
    if CHANGED_SIGNATURE.iter().any(|words| complaints.contains(words)) {
        disown_changed_intrinsics(loaded, &complaints);
    }
    // A misplaced alloca has a lint of its own, so the rest of the module is checked as any target's.
    if has_misplaced_alloca(&loaded.module) {
        loaded.notes.push(
            NoteKind::Uncompilable.note("LLVM refuses this module: it has an alloca outside address space 5"),
        );
        loaded.module.set_triple(&TargetTriple::create(""));
    }
    let mut verdict = loaded.module.verify();
    if let Err(error) = &verdict
        && loaded.module.strip_debug_info()
    {
        loaded.alter(format!("its debug information is invalid and was dropped ({})", summary(error)));
        verdict = loaded.module.verify();
    }
    loaded.module.set_triple(&triple);
    verdict.map_err(|error| Problem::input(format!("invalid IR: {}", summary(&error))))
}

fn has_misplaced_alloca(module: &Module<'_>) -> bool {
    let mut instructions = ir::Module::of(module).functions().flat_map(Value::instructions);
    instructions.any(|value| value.is(Opcode::Alloca) && value.ty().address_space() != Some(PRIVATE))
}

/// Renames each AMDGPU intrinsic that the verifier names, so that it is one which this LLVM has never heard of.
///
/// To the model it is still an intrinsic: an instruction and no call.
fn disown_changed_intrinsics(loaded: &mut Loaded<'_>, complaints: &str) {
    let is_named = |name: &str| {
        let mut mentions = complaints.split('@').skip(1);
        mentions.any(|rest| rest.split(['(', '\n']).next() == Some(name))
    };
    let mut changed = Vec::new();
    for function in loaded.view().functions().filter(|function| function.is_declaration()) {
        let name = function.name().into_owned();
        if let Some(operation) = name.strip_prefix("llvm.amdgcn.")
            && is_named(&name)
        {
            function.rename(&format!("llvm.{CHANGED_INTRINSIC}{operation}"));
            changed.push(name);
        }
    }
    loaded.unknown_intrinsics.extend(changed);
    if !loaded.unknown_intrinsics.is_empty() {
        let names = first_few(loaded.unknown_intrinsics.iter(), ", ");
        loaded.alter(format!("{BUILT_IN} has other signatures for {names}, which were taken on trust"));
    }
}
