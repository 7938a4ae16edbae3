//! Inlining as GPUCompiler does it: only of the functions that are marked so, and with no attribute inferred.

use crate::analysis::explain::edit::Edit;
use crate::ir::text::{AttributeChange, change_attributes};
use crate::program::{Function, Program};
use crate::support::problem::Problem;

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
