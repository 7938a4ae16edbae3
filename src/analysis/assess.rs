//! Adds *needed*, *granted* and occupancy to a unit's kernels.

use std::cell::LazyCell;

use super::{Options, Origin, Report, Unit};
use crate::need::{Bound, Needed, Stacks};
use crate::phrase::did_you_mean;
use crate::program::{Figures, FunctionId};
use crate::symbol::short_name;
use crate::target::alloca_guess;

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

impl Report {
    /// A named device that runs none of the code would otherwise pass for one with nothing to report.
    pub fn note_idle_device(&mut self, options: &Options) {
        if let Some(device) = options.launch.device
            && !self.units.iter().any(|unit| device.runs(&unit.target))
        {
            self.notes
                .push(format!("none of this code is for the {device}, which runs {}", device.processor()));
        }
    }

    /// A misspelt fact would otherwise pass for one that was checked.
    pub fn note_idle_facts(&mut self, options: &Options) {
        let names = || {
            let programs = self.units.iter().flat_map(|unit| unit.program.iter().chain(&unit.source_program));
            programs.flat_map(|program| &program.functions).map(|function| function.name.as_str())
        };
        let readable = LazyCell::new(|| names().map(short_name).collect::<Vec<_>>());
        for (table, key) in options.facts.keys().filter(|(_, key)| !names().any(|name| key.matches(name))) {
            let key = key.as_str();
            let hint = did_you_mean(key, readable.iter().map(|name| &**name).chain(names()));
            self.notes.push(format!(
                "`{key}` in [facts.{table}] matches no function here, so it is not used{hint}"
            ));
        }
    }

    /// `--link` would otherwise seem to have joined code objects too.
    pub fn note_unlinked_objects(&mut self, options: &Options) {
        if options.ir.link && self.units.iter().any(|unit| unit.origin == Origin::Compiled) {
            self.notes.push(
                "--link takes only IR; link objects first, with `ld.lld -shared`, and give the result".into(),
            );
        }
    }

    /// Says which checks a prediction leaves undone.
    pub fn note_unknown_registers(&mut self) {
        if self.units.iter().any(|unit| unit.origin == Origin::Predicted) {
            self.notes.push("registers and spills are not known from IR; `--measure` checks them too".into());
        }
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
    let (bytes, smallest_guess) = (reported.scratch_bytes, alloca_guess());
    match reported.dynamic_stack {
        // Each guess is a multiple of the smallest.
        Some(true) if guesses => Needed { bytes: bytes % smallest_guess, bound: Bound::AtLeast },
        Some(true) => Needed { bytes, bound: Bound::AtLeast },
        None if guesses && bytes >= smallest_guess => Needed { bytes, bound: Bound::Estimate },
        _ => Needed { bytes, bound: if reported.scratch_exact { Bound::Exact } else { Bound::Estimate } },
    }
}
