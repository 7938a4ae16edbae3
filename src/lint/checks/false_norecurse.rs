//! A function on a cycle of calls claims `norecurse`.

use crate::explain::words::trip;
use crate::lint::context::Context;
use crate::lint::draft::{Draft, Drafts};
use crate::need::Trust;
use crate::program::FunctionId;
use crate::symbol::quoted;

pub fn check<'a>(context: &Context<'a>) -> Drafts<'a> {
    let Some(stacks) = &context.stacks else { return Vec::new() };
    let program = stacks.program;
    let lies = |id: FunctionId| program[id].norecurse == Some(true) && stacks.cycle_of(id).is_some();
    if !program.ids().any(lies) {
        return Vec::new();
    }
    let on_direct_cycle = program.on_direct_cycles();
    let certain = stacks.search(Trust::Listed, |id| lies(id) && on_direct_cycle[id.0]);
    let possible = stacks.search(Trust::Listed, lies);
    context.each_graph(|subject, stacks, kernel| {
        let path = stacks.nearest(&certain, kernel).or_else(|| stacks.nearest(&possible, kernel))?;
        let liar = path.last().function;
        let (function, cycle) = (&program[liar], stacks.cycle_of(liar)?);
        let harm = match (cycle.grows, subject.is_dynamic()) {
            (true, false) => format!(
                "the descriptor says {} bytes and no dynamic stack, but each level takes another {}",
                subject.reported.scratch_bytes, cycle.level_bytes
            ),
            _ => "the optimizer relies on the claim, so the behaviour is undefined".into(),
        };
        let site = stacks.call_within_cycle(liar).and_then(|call| program[call].locations.first());
        let draft = Draft::new(format!("{} is marked `norecurse`, but it recurses", quoted(&function.name)))
            .along(program, &path)
            .at(site.or(function.location.as_ref()), "it comes back to itself from here")
            .note(trip(program, cycle, liar))
            .note(harm)
            .remedy("remove `norecurse` from every function on the cycle, or turn the recursion into a loop")
            .doubt(
                (!on_direct_cycle[liar.0])
                    .then(|| "the cycle closes through a pointer, which may never take that value".into()),
            );
        Some(draft.about(&function.name).weight(cycle.level_bytes))
    })
}
