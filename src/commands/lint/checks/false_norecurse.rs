//! A function on a cycle of calls claims `norecurse`.

use rustc_hash::FxHashSet;

use super::is_sure_to_recurse;
use crate::analysis::explain::words::trip;
use crate::commands::lint::context::Context;
use crate::commands::lint::draft::{Draft, Drafts};
use crate::names::quoted;
use crate::needed::Trust;
use crate::program::FunctionId;

pub fn check<'a>(context: &Context<'a>) -> Drafts<'a> {
    let Some(stacks) = &context.stacks else { return Vec::new() };
    let program = stacks.program;
    let lies = |id: FunctionId| program[id].norecurse == Some(true) && stacks.cycle_of(id).is_some();
    if !program.ids().any(lies) {
        return Vec::new();
    }
    let on_direct_cycle = program.on_direct_cycles();
    // A cycle's costliest way round stands for it, so that each is walked once.
    let heads =
        program.ids().filter_map(|id| stacks.cycle_of(id).filter(|cycle| cycle.trip.first() == Some(&id)));
    let sure =
        heads.filter(|cycle| is_sure_to_recurse(program, cycle)).flat_map(|cycle| cycle.trip.iter().copied());
    let calls_itself = program.ids().filter(|&id| program[id].direct_callees().any(|callee| callee == id));
    let recursive: FxHashSet<FunctionId> = sure.chain(calls_itself).collect();
    let certain = stacks.search(Trust::Listed, |id| lies(id) && recursive.contains(&id));
    let possible = stacks.search(Trust::Listed, lies);
    context.each_graph(|subject, stacks, kernel| {
        let path = stacks.nearest(&certain, kernel).or_else(|| stacks.nearest(&possible, kernel))?;
        let liar = path.last().function;
        let function = &program[liar];
        let cycle = stacks.cycle_of(liar)?;
        let harm = match (cycle.grows, subject.is_dynamic()) {
            (true, false) => format!(
                "the descriptor says {} bytes and no dynamic stack, but each level takes another {}",
                subject.reported.scratch_bytes, cycle.level_bytes
            ),
            _ => "the optimizer relies on the claim, so the behaviour is undefined".into(),
        };
        let site = stacks.call_within_cycle(liar).and_then(|call| program[call].location());
        let name = quoted(&function.name);
        let draft = if recursive.contains(&liar) {
            Draft::of_variant("certain", format!("{name} is marked `norecurse`, but it recurses"))
                .note(trip(program, cycle, liar))
                .note(harm)
        } else {
            let doubt = if on_direct_cycle[liar.0] {
                "its calls are conditional, so the cycle may never be completed, and the attribute be true"
            } else {
                "the cycle closes through a pointer, which may never take that value"
            };
            Draft::of_variant(
                "possible",
                format!("{name} is marked `norecurse`, but it is on a cycle of calls"),
            )
            .note(trip(program, cycle, liar))
            .note(format!("if it does recurse, {harm}"))
            .doubt(Some(doubt.into()))
        };
        let draft = draft
            .along(program, &path)
            .at(site.or(function.location.as_ref()), "the cycle goes on from here")
            .remedy(
                "turn the cycle into a loop, or remove `norecurse` from its functions and set a stack limit \
                 that holds their frames",
            );
        Some(draft.about(&function.name).weight(cycle.level_bytes))
    })
}
