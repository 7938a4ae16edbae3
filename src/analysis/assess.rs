//! Adds *needed*, *granted* and occupancy to a unit's kernels.

use super::{Options, Unit};
use crate::need::{self, StackAnalysis};
use crate::note::NoteKind;

pub fn assess(unit: &mut Unit, options: &Options) {
    let stacks = unit.program.as_ref().map(|program| StackAnalysis::new(program, &options.facts));
    let mut kernels = std::mem::take(&mut unit.kernels);
    let mut limit_is_refused = false;
    for kernel in &mut kernels {
        let holds_assumed_sizes = unit.adds_assumed_sizes(&kernel.reported);
        kernel.needed = match stacks.as_ref().zip(kernel.function) {
            Some((stacks, function)) if stacks.program.is_from_ir => stacks.needed(function),
            Some((stacks, function)) => {
                need::of_compiled(stacks, function, &kernel.reported, holds_assumed_sizes)
            }
            None => need::from_descriptor(&kernel.reported, holds_assumed_sizes),
        };
        limit_is_refused |=
            kernel.launch(&options.launch, &unit.target, unit.names_processor()).limit_is_refused;
    }
    unit.kernels = kernels;
    if let (Some(limit), true) = (options.launch.stack_limit, limit_is_refused) {
        let runtime = options.launch.runtime();
        let text = format!("{runtime} does not accept a stack limit of {}, so its default holds", limit.0);
        unit.notes.push(NoteKind::IdleSetting.note(text));
    }
    for name in stacks.iter().flat_map(StackAnalysis::unmatched_targets) {
        let text = format!("`{name}` in [facts.targets] matches no function, so its list is not used");
        unit.notes.push(NoteKind::IdleSetting.note(text));
    }
}
