//! Inlining as GPUCompiler does it: only of the functions that are marked so, and with no attribute inferred.

use crate::analysis::explain::edit::Edit;
use crate::analysis::{Kernel, Unit};
use crate::ir::text::{AttributeChange, change_attributes};
use crate::program::{Check, Function, FunctionId, JuliaCalls, Program};
use crate::support::note::{Note, NoteKind};
use crate::support::problem::Problem;
use crate::target::Language;

/// All the user's callees at once, since any call that is left keeps the stack dynamic.
pub fn inlining(program: &Program, kernel: FunctionId) -> Option<Edit> {
    let calls = JuliaCalls::of(program, kernel);
    let on_cycles = program.on_direct_cycles();
    let callees = calls.own.iter().filter(|id| !on_cycles[id.0] && program[**id].is_defined);
    let names = Vec::from_iter(callees.map(|&id| program[id].name.clone()));
    if names.is_empty() || allocates(program, &calls) { None } else { Some(Edit::Inline(names)) }
}

/// After inlining, Julia can move such an object to the stack. That pass of its own has already run on this IR.
fn allocates(program: &Program, calls: &JuliaCalls<'_>) -> bool {
    calls.into_libraries.iter().any(|call| Check::behind(program, call) == Some(Check::Allocation))
}

/// What only an edit of the source can remove.
pub fn note(unit: &Unit, kernel: &Kernel) -> Option<Note> {
    let program = unit.program.as_ref().filter(|_| unit.language_of(kernel) == Language::Julia)?;
    let calls = JuliaCalls::of(program, kernel.function?);
    let cause = if allocates(program, &calls) {
        "it allocates, and the IR cannot show what `@inline` would make of that"
    } else if calls.into_libraries.is_empty() {
        return None;
    } else {
        "its calls into Julia's libraries, as for a throw, keep the stack dynamic in every variant"
    };
    Some(NoteKind::Unknown.note(format!("{cause}; `scratchlint lint` says what to write")))
}

/// Runs LLVM's usual optimizer, `optimize`, on the text of `program`, and holds it to those two limits.
pub fn optimized(
    text: &[u8],
    program: &Program,
    edits: &[Edit],
    optimize: impl Fn(&[u8]) -> Result<Vec<u8>, Problem>,
) -> Result<Vec<u8>, Problem> {
    let is_inlined = |function: &Function| {
        edits.iter().any(|edit| matches!(edit, Edit::Inline(names) if names.contains(&function.name)))
    };
    let kept = program.functions.iter().filter(|function| !function.is_kernel && !is_inlined(function));
    let stays_apart = AttributeChange { removed: vec!["alwaysinline"], added: vec!["noinline".into()] };
    let text = optimize(&changed(text, kept, &stays_apart))?;

    let unmarked = program.functions.iter().filter(|function| function.norecurse != Some(true));
    Ok(changed(&text, unmarked, &AttributeChange { removed: vec!["norecurse"], added: Vec::new() }))
}

fn changed<'a>(
    text: &[u8],
    functions: impl Iterator<Item = &'a Function>,
    change: &AttributeChange,
) -> Vec<u8> {
    change_attributes(text, &functions.map(|function| (function.name.as_str(), change.clone())).collect())
}
