//! Adds *needed*, *granted* and occupancy to a unit's kernels.

use std::collections::BTreeSet;

use super::{Kernel, Options, Unit, launching, other_possible_grant, traced};
use crate::names::users_function;
use crate::needed::{self, Bound, HiddenFrames, StackAnalysis};
use crate::support::note::NoteKind;

pub fn assess(unit: &mut Unit, options: &Options) {
    if let Some(trace) = &options.launch.traced {
        traced::add_launches(unit, trace);
    }
    let stacks = unit.program.as_ref().map(|program| StackAnalysis::new(program, &options.facts));
    let hidden = stacks.as_ref().map(HiddenFrames::of);
    let mut kernels = std::mem::take(&mut unit.kernels);
    let mut refused_limits = BTreeSet::new();
    for kernel in &mut kernels {
        let holds_assumed_sizes = unit.adds_assumed_sizes(&kernel.reported);
        kernel.needed = match stacks.as_ref().zip(kernel.function) {
            Some((stacks, function)) if stacks.program.is_from_ir => stacks.needed(function),
            Some((stacks, function)) => {
                needed::of_compiled(stacks, function, &kernel.reported, holds_assumed_sizes)
            }
            None => needed::from_descriptor(&kernel.reported, holds_assumed_sizes),
        };
        if let Some((program, function)) = unit.program.as_ref().zip(kernel.function) {
            kernel.hidden_frames = hidden.as_ref().and_then(|hidden| hidden.digest_below(function));
            kernel.is_stub = program[function].always_traps;
            if program[function].location.is_some() && users_function(&kernel.name).is_some() {
                kernel.users_line.clone_from(&program[function].location);
            }
        }
        kernel.callee_vgpr_spills = callee_spills(stacks.as_ref(), kernel);
        if let Some(triton) = &unit.triton {
            kernel.configuration = Some(triton.configuration);
            kernel.reported.takes_dynamic_lds = triton.shared > 0;
        }
        if launching::launch(unit, kernel, options).limit_is_refused {
            let launch = kernel.launch;
            refused_limits.extend(launch.stack_limit.map(|limit| (launch.runtime.to_string(), limit)));
        }
        kernel.is_shown_to_fit = is_shown_to_fit(stacks.as_ref(), kernel)
            && other_possible_grant(unit, kernel, options)
                .is_none_or(|(_, bytes)| kernel.needed.bytes <= bytes);
        let notes = launching::notes(unit, kernel, options);
        kernel.notes.extend(notes);
    }
    unit.kernels = kernels;
    for (runtime, limit) in refused_limits {
        let text = format!("{runtime} does not accept a stack limit of {limit}, so its default holds");
        unit.notes.push(NoteKind::IdleSetting.note(text));
    }
    if let Some(stacks) = &stacks {
        for (function, contradiction) in stacks.contradictions() {
            let text = format!("{}, so the code is believed", stacks.describe(function, contradiction));
            unit.notes.push(NoteKind::Inconsistent.note(text));
        }
    }
    for name in stacks.iter().flat_map(StackAnalysis::unmatched_targets) {
        let text = format!("`{name}` in [facts.targets] matches no function, so its list is not used");
        unit.notes.push(NoteKind::IdleSetting.note(text));
    }
}

fn is_shown_to_fit(stacks: Option<&StackAnalysis<'_>>, kernel: &Kernel) -> bool {
    if kernel.needed.bound == Bound::AtLeast || kernel.falls_short() {
        return false;
    }
    let Some((stacks, function)) = stacks.zip(kernel.function) else { return true };
    if stacks.reaches_guess(function) {
        return false;
    }
    // A grant of the reported size grows with the frames that were estimated.
    if kernel.needed.bound == Bound::Exact || kernel.granted_bytes == kernel.reported.scratch_bytes {
        return true;
    }
    stacks
        .possible_excess(function)
        .is_some_and(|excess| excess <= kernel.granted_bytes - kernel.needed.bytes)
}

fn callee_spills(stacks: Option<&StackAnalysis<'_>>, kernel: &Kernel) -> Option<u32> {
    kernel.reported.vgpr_spills?;
    if kernel.needed.bytes == 0 || kernel.function.is_none() {
        return (kernel.needed.bound == Bound::Exact).then_some(0);
    }
    let program = stacks?.program;
    let most = stacks?.steps_per_kernel();
    let below = Some(program.below(kernel.function?, most)).filter(|below| below.len() < most)?;
    let mut callees = below[1..].iter().map(|&id| &program[id]).filter(|callee| callee.is_defined);
    callees.try_fold(0_u32, |sum, callee| {
        Some(sum.saturating_add(callee.inspection.as_ref()?.spilled_registers()))
    })
}
