//! Adds *needed*, *granted* and occupancy to a unit's kernels.

use super::{Options, Origin, Unit};
use crate::need::{Bound, Needed, Stacks};
use crate::program::{Figures, FunctionId};
use crate::target::ASSUMED_ALLOCA_BYTES;

pub fn assess(unit: &mut Unit, options: &Options) {
    let (hardware, guesses) = (unit.target.hardware(), unit.compiler_guesses());
    let stacks = unit.program.as_ref().map(|program| Stacks::new(program, &options.facts));
    let mut limit_is_refused = false;
    for kernel in &mut unit.kernels {
        kernel.needed = match (&stacks, kernel.function) {
            (Some(stacks), Some(function)) if unit.origin == Origin::Compiled => {
                recovered(stacks, function, &kernel.reported, guesses)
            }
            (Some(stacks), Some(function)) => stacks.needed(function),
            _ => from_descriptor(&kernel.reported, guesses),
        };
        let grant = options.launch.grant(&kernel.reported, hardware);
        kernel.granted_bytes = grant.bytes;
        let on_device = options.launch.device_scratch(grant.bytes, kernel.reported.wave_size, &unit.target);
        kernel.device_scratch_bytes = on_device.map(|scratch| scratch.bytes);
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
fn recovered(stacks: &Stacks<'_>, function: FunctionId, reported: &Figures, guesses: bool) -> Needed {
    let (found, described) = (stacks.needed(function), from_descriptor(reported, guesses));
    if found.bound != Bound::AtLeast || found.bytes > described.bytes {
        return found;
    }
    // The descriptor also counts frames that a tail call has freed, and perhaps a guess.
    let may_overstate = stacks.reaches_tail_call(function) || described.bound == Bound::Estimate;
    let counts_all = stacks.only_frames_are_hidden(function)
        && !stacks.reaches_unseen_call(function)
        && described.bound != Bound::AtLeast;
    match (counts_all, may_overstate) {
        (true, true) if stacks.call_assumed_in(function, reported).is_none() => {
            Needed { bound: Bound::Estimate, ..described }
        }
        (_, true) => found,
        (true, false) => described,
        (false, false) => Needed { bound: Bound::AtLeast, ..described },
    }
}

/// All that is known without a call graph.
fn from_descriptor(reported: &Figures, guesses: bool) -> Needed {
    let (bytes, smallest_guess) = (reported.scratch_bytes, ASSUMED_ALLOCA_BYTES);
    match reported.dynamic_stack {
        // Each guess is a multiple of the smallest.
        Some(true) if guesses => Needed { bytes: bytes % smallest_guess, bound: Bound::AtLeast },
        Some(true) => Needed { bytes, bound: Bound::AtLeast },
        None if guesses && bytes >= smallest_guess => Needed { bytes, bound: Bound::Estimate },
        _ => Needed { bytes, bound: if reported.scratch_exact { Bound::Exact } else { Bound::Estimate } },
    }
}
