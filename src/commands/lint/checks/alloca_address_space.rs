//! An alloca outside the private address space.

use rustc_hash::FxHashSet;

use crate::commands::lint::context::Context;
use crate::commands::lint::draft::{Draft, Drafts};
use crate::names::quoted;
use crate::program::{FunctionId, Program, StackObject};
use crate::target::address_space::PRIVATE;

pub fn check<'a>(context: &Context<'a>) -> Drafts<'a> {
    let is_faulty = |program: &Program, id: FunctionId| misplaced(program, id).next().is_some();
    let mut drafts = context.each_source_path(is_faulty, describe);
    // The compiler rejects the whole module, so a function that no finding names yet matters too.
    if let Some(program) = context.unit.as_written()
        && context.options.filter.kernels.is_empty()
    {
        let named: FxHashSet<String> =
            drafts.iter().filter_map(|(_, draft)| draft.subject().map(str::to_owned)).collect();
        let others = program.ids().filter(|&id| is_faulty(program, id) && !named.contains(&program[id].name));
        drafts.extend(others.filter_map(|id| Some((program[id].name.as_str(), describe(program, id)?))));
    }
    drafts
}

fn misplaced(program: &Program, function: FunctionId) -> impl Iterator<Item = &StackObject> {
    program[function].objects.iter().filter(|object| object.address_space != PRIVATE)
}

fn describe(program: &Program, function: FunctionId) -> Option<Draft> {
    let object = misplaced(program, function).next()?;
    let what =
        if object.name.is_empty() { "an alloca".into() } else { format!("the alloca `{}`", object.name) };
    let others = misplaced(program, function).count() - 1;
    let owner = quoted(&program[function].name);
    let space = object.address_space;
    let draft = Draft::new(format!(
        "{what} in {owner} is in address space {space}, but the stack is address space {PRIVATE}"
    ))
    .at(object.location.as_ref(), "allocated here")
    .note("depending on its release, LLVM rejects the module or fails during instruction selection")
    .note_if(others > 0, format!("the function has {others} more of these"));
    Some(draft.remedy(
        "write `alloca …, addrspace(5)` and `addrspacecast` the result; a front end gets the 5 from \
             the data layout's `A5`",
    ))
}
