//! Names the call behind a regression, where the new input shows it.

use std::collections::BTreeMap;

use super::{Cause, Change, Kind};
use crate::analysis::Metric;
use crate::analysis::explain::machine::Inspected;
use crate::analysis::{Kernel, Options, Report};
use crate::needed::{CallPath, CauseKind, StackAnalysis};
use crate::program::{FunctionId, Program, StackObject};

pub fn add_to(changes: &mut [Change], report: &Report, options: &Options) {
    let mut by_unit: BTreeMap<usize, Vec<(&mut Change, &Kernel)>> = BTreeMap::new();
    for change in changes.iter_mut().filter(|change| change.kind == Kind::Regression) {
        if let Some((unit, kernel)) = change.place {
            by_unit.entry(unit).or_default().push((change, &report.units[unit].kernels[kernel]));
        }
    }
    for (unit, regressions) in by_unit {
        let Some(program) = &report.units[unit].program else { continue };
        let stacks = StackAnalysis::new(program, &options.facts).for_kernels(regressions.len());
        for (change, kernel) in regressions {
            let Some(function) = kernel.function else { continue };
            let is_unexplained = kernel.reported.scratch_bytes > kernel.needed.bytes;
            let spill = || worst_spill(&stacks, function, kernel);
            let frame = || largest_frame(&stacks, function, spill);
            change.cause = match change.metric {
                Metric::DynamicStack => unbounded(&stacks, function, kernel),
                Metric::Scratch if is_unexplained => {
                    unbounded(&stacks, function, kernel).or_else(frame).or_else(spill)
                }
                Metric::Scratch => frame().or_else(spill),
                Metric::VgprSpills => spill(),
                _ => None,
            };
        }
    }
}

/// The gravest reason why the compiler cannot bound the stack.
fn unbounded(stacks: &StackAnalysis<'_>, function: FunctionId, kernel: &Kernel) -> Option<Cause> {
    let causes = stacks.causes(function, &kernel.reported).list;
    let cause = causes.first()?;
    let mut predicate = match cause.kind {
        CauseKind::Recursion => "is recursive",
        CauseKind::ExternalCall => "is defined in another module or object",
        CauseKind::IndirectCall => "calls through a pointer",
        CauseKind::DynamicAlloca => "allocates stack as it runs",
        CauseKind::AssemblyCall => "makes a call in inline assembly",
        CauseKind::MissingNorecurse => "lacks `norecurse`",
        CauseKind::Unknown if cause.call.is_some() => "may lack `norecurse` or come from another object",
        CauseKind::Unknown => return None,
    }
    .to_owned();
    if !cause.is_certain && cause.kind != CauseKind::Unknown {
        predicate.insert_str(0, "probably ");
    }
    if causes.len() > 1 {
        predicate += &format!(" (one of {} causes)", causes.len());
    }
    Some(Cause {
        kind: Some(cause.kind),
        predicate,
        path: symbols(&cause.path, stacks.program),
        location: cause.location(stacks.program).cloned(),
    })
}

fn worst_spill(stacks: &StackAnalysis<'_>, id: FunctionId, kernel: &Kernel) -> Option<Cause> {
    let spot = Inspected::of(Some(stacks), kernel)?.worst_spill().filter(|spot| spot.line.is_some())?;
    let mut path = vec![stacks.program[id].name.clone(), spot.function.name.clone()];
    path.dedup();
    let predicate =
        format!("spills here, with {} at loop depth {}", spot.instructions(), spot.first.loop_depth);
    Some(Cause { kind: None, predicate, path, location: spot.line })
}

/// The function that holds most of the deepest path. If no variable explains its frame, `spill` may say more.
fn largest_frame(
    stacks: &StackAnalysis<'_>,
    kernel: FunctionId,
    spill: impl Fn() -> Option<Cause>,
) -> Option<Cause> {
    let deepest = stacks.deepest_known_path(kernel);
    let (position, step) = deepest.steps.iter().enumerate().max_by_key(|(_, step)| step.bytes)?;
    let function = &stacks.program[step.function];
    let in_frame = function.frame_objects();
    let largest = in_frame.max_by_key(|object| object.bytes).filter(|object| !object.name.is_empty());
    // Machine code hides some frames; the largest one seen may then not be the largest.
    let is_hidden = stacks.only_frames_are_hidden(kernel);
    if step.bytes == 0 || is_hidden || (position == 0 && largest.is_none() && function.location.is_none()) {
        return None;
    }
    let mut predicate = format!("has the largest frame, {} bytes", step.bytes);
    if let Some(StackObject { name, bytes: Some(bytes), .. }) = largest {
        predicate += &format!(", with {bytes} for `{name}`");
    } else if let Some(spill) = spill() {
        return Some(spill);
    }
    let mut path = deepest.call_path();
    path.hops.truncate(position + 1);
    let location = largest.and_then(|object| object.location.as_ref()).or(function.location.as_ref());
    Some(Cause { kind: None, predicate, path: symbols(&path, stacks.program), location: location.cloned() })
}

fn symbols(path: &CallPath, program: &Program) -> Vec<String> {
    path.symbols(program).into_iter().map(str::to_owned).collect()
}
