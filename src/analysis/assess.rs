//! Adds *needed*, *granted* and occupancy to a unit's kernels.

use std::collections::BTreeSet;

use super::{Kernel, Options, Unit};
use crate::launch::Runtime;
use crate::needed::{self, Bound, StackAnalysis};
use crate::support::note::NoteKind;
use crate::target::{Basis, Compiler};

pub fn assess(unit: &mut Unit, options: &Options) {
    let stacks = unit.program.as_ref().map(|program| StackAnalysis::new(program, &options.facts));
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
            kernel.is_stub = program[function].always_traps;
        }
        kernel.callee_vgpr_spills = callee_spills(stacks.as_ref(), kernel);
        let own_runtime = Runtime::of_kernel(unit.language_of(kernel), compiler_of_program(unit));
        let mut launch = options.launch.of_kernel(&kernel.name, &unit.target, own_runtime);
        if let Some(triton) = &unit.triton {
            launch = launch.by_triton(triton, kernel.reported.wave_size);
            kernel.configuration = Some(triton.configuration);
            kernel.reported.takes_dynamic_lds = triton.shared > 0;
        }
        if kernel.set_launch(launch, unit.target.hardware(), unit.names_processor()).limit_is_refused {
            refused_limits.extend(launch.stack_limit.map(|limit| (launch.runtime.to_string(), limit)));
        }
        kernel.is_shown_to_fit = is_shown_to_fit(stacks.as_ref(), kernel);
        if let Some((other, bytes)) = other_possible_grant(unit, kernel, options) {
            kernel.is_shown_to_fit &= kernel.needed.bytes <= bytes;
            kernel.notes.push(NoteKind::Assumption.note(format!(
                "it names no compiler, so it is judged by {}; {other} would grant {bytes} bytes (--runtime {})",
                launch.runtime,
                other.name()
            )));
        }
        if kernel.has_unknown_lds() {
            kernel.notes.push(NoteKind::Unknown.note(
                "it takes LDS of a size that only the launch knows, which is not counted; --dynamic-lds gives it",
            ));
        }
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

/// The compiler that tells which runtime the program is linked with. Another that only stands in for it does not.
fn compiler_of_program(unit: &Unit) -> Option<Compiler> {
    let named = unit.producer.as_ref().and_then(|producer| producer.compiler);
    match unit.codegen().map(|codegen| &codegen.compiler) {
        Some(chosen) if chosen.from == Basis::Option && chosen.value.is_amd_fork() => Some(chosen.value),
        _ => named,
    }
}

/// The runtime that may launch it instead, and what that grants, where the code does not tell and the two differ.
pub fn other_possible_grant(unit: &Unit, kernel: &Kernel, options: &Options) -> Option<(Runtime, u64)> {
    let other = kernel.launch.runtime.counterpart()?;
    if options.launch.runtime.is_some() || compiler_of_program(unit).is_some() {
        return None;
    }
    let bytes = other.grant(&kernel.reported, unit.target.hardware(), kernel.launch.stack_limit).bytes;
    (bytes != kernel.granted_bytes).then_some((other, bytes))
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
    let (program, most) = (stacks?.program, stacks?.steps_per_kernel());
    let below = Some(program.below(kernel.function?, most)).filter(|below| below.len() < most)?;
    let mut callees = below[1..].iter().map(|&id| &program[id]).filter(|callee| callee.is_defined);
    callees.try_fold(0_u32, |sum, callee| {
        Some(sum.saturating_add(callee.inspection.as_ref()?.spilled_registers()))
    })
}
