//! Adds *needed*, *granted* and occupancy to a unit's kernels.

use super::{Kernel, Options, Origin, Unit};
use crate::need::{Bound, Needed, Stacks};
use crate::program::{Figures, FunctionId};

pub fn assess(unit: &mut Unit, options: &Options) {
    let hardware = unit.target.hardware();
    let stacks = unit.program.as_ref().map(|program| Stacks::new(program, &options.facts));
    let mut limit_is_refused = false;
    for kernel in &mut unit.kernels {
        kernel.needed = match (&stacks, kernel.function) {
            (Some(stacks), Some(function)) if unit.origin == Origin::Compiled => {
                recovered(stacks, function, kernel)
            }
            (Some(stacks), Some(function)) => stacks.needed(function),
            _ => from_descriptor(&kernel.reported),
        };
        let grant = options.launch.grant(&kernel.reported, hardware);
        kernel.granted_bytes = grant.bytes;
        limit_is_refused |= grant.limit_is_refused;
        kernel.occupancy =
            options.launch.occupancy(&kernel.reported, hardware).map(|occupancy| occupancy.waves);
    }
    if let Some(limit) = options.launch.stack_limit.filter(|_| limit_is_refused) {
        let runtime = options.launch.runtime();
        unit.notes
            .push(format!("{runtime} does not accept a stack limit of {}, so its default holds", limit.0));
    }
    for name in stacks.iter().flat_map(Stacks::unmatched_targets) {
        unit.notes.push(format!("`{name}` in [facts.targets] matches no function, so its list is not used"));
    }
}

/// Where machine code hides some frames, the descriptor still counts them.
fn recovered(stacks: &Stacks<'_>, function: FunctionId, kernel: &Kernel) -> Needed {
    let (found, reported) = (stacks.needed(function), &kernel.reported);
    let described = from_descriptor(reported);
    if found.bound != Bound::AtLeast || found.bytes > described.bytes {
        return found;
    }
    // The descriptor also counts frames that a tail call has freed, and perhaps a guess.
    let may_overstate = stacks.reaches_tail_call(function) || described.bound == Bound::Estimate;
    match (stacks.only_frames_are_hidden(function) && described.bound != Bound::AtLeast, may_overstate) {
        (true, true) if stacks.call_assumed_in(function, reported).is_none() => {
            Needed { bound: Bound::Estimate, ..described }
        }
        (_, true) => found,
        (true, false) => described,
        (false, false) => Needed { bound: Bound::AtLeast, ..described },
    }
}

/// All that is known without a call graph.
fn from_descriptor(reported: &Figures) -> Needed {
    let bound = match reported.dynamic_stack {
        Some(true) => Bound::AtLeast,
        // Where the flag is not recorded, a guess for what is unknown takes its place in the size.
        None if crate::need::may_hold_a_guess(reported) => Bound::Estimate,
        _ if reported.scratch_exact => Bound::Exact,
        _ => Bound::Estimate,
    };
    Needed { bytes: reported.scratch_bytes, bound }
}
