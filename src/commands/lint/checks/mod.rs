//! One file per lint. What each looks for, and why, is on its page in `rules/lints`.

pub mod alloca_address_space;
pub mod array_in_lds;
pub mod array_in_scratch;
pub mod assumed_stack_size;
pub mod cold_path_scratch;
pub mod dynamic_alloca;
pub mod external_call;
pub mod false_norecurse;
pub mod hostcall;
pub mod indirect_call;
mod julia;
pub mod lds_forced_inline;
pub mod lds_limit;
pub mod lds_unallocated;
pub mod likely_spill;
pub mod low_occupancy;
mod more_registers;
pub mod needless_dynamic_stack;
pub mod needless_flat_scratch_init;
pub mod premature_spill;
pub mod recursion;
pub mod register_budget;
pub mod register_spill;
pub mod scratch_limit;
pub mod scratch_reallocation;
pub mod spill_in_loop;
pub mod stack_overflow;
pub mod stale_attribute;
pub mod under_reported_stack;
pub mod unexplained_dynamic_stack;
pub mod unlaunchable_block;

use rustc_hash::FxHashMap;

use super::context::{Context, Subject};
use super::draft::{Draft, Drafts};
use crate::analysis::explain::objects::name;
use crate::analysis::explain::runtimes::RuntimeFrame;
use crate::analysis::explain::words::{AVOID_FORTRAN_RUNTIME, overallocation};
use crate::names::quoted;
use crate::needed::{Cause, CauseKind, Contradiction, Cycle, DeepestPath, Step, Trust};
use crate::program::{FunctionId, Program};
use crate::support::phrase::list;

/// For each kernel that reaches a function whose fact the code contradicts, where `is_wanted` accepts that.
fn contradicted_facts<'a>(context: &Context<'a>, is_wanted: fn(Contradiction) -> bool) -> Drafts<'a> {
    let Some(stacks) = &context.stacks else { return Vec::new() };
    let wrong: FxHashMap<_, _> =
        stacks.contradictions().into_iter().filter(|&(_, found)| is_wanted(found)).collect();
    if wrong.is_empty() {
        return Vec::new();
    }
    let program = stacks.program;
    let search = stacks.search(Trust::Listed, |id| wrong.contains_key(&id));
    context.each_graph(|_, _, kernel| {
        let path = stacks.nearest(&search, kernel)?;
        let function = path.last().function;
        let draft = Draft::new(stacks.describe(function, wrong[&function]))
            .along(program, &path)
            .about(&program[function].name)
            .note("what the code shows is counted all the same");
        Some(draft.remedy("correct the fact in scratchlint.toml, or remove it"))
    })
}

/// Whether making one call of the cycle means going all the way round it. If two can be skipped, they may never both
/// be made on one stack.
fn is_sure_to_recurse(program: &Program, cycle: &Cycle) -> bool {
    let mut conditional = 0;
    for (&caller, &callee) in cycle.trip.iter().zip(cycle.trip.iter().cycle().skip(1)) {
        let mut calls =
            program[caller].calls.iter().filter(|call| call.direct_callee() == Some(callee)).peekable();
        if calls.peek().is_none() {
            return false;
        }
        conditional += usize::from(!calls.any(|call| call.is_unconditional));
        if conditional > 1 {
            return false;
        }
    }
    !cycle.trip.is_empty()
}

/// A call whose callee the compiler did not see, and of which it assumed the worst.
fn unseen_callee<'s>(subject: &'s Subject<'_>) -> Option<&'s Cause> {
    let kinds = [CauseKind::IndirectCall, CauseKind::ExternalCall];
    kinds.into_iter().find_map(|kind| subject.causes.of_kind(kind).next())
}

/// The step that adds most to a path; of equals, the deepest.
fn heaviest(path: &DeepestPath) -> Option<&Step> {
    path.steps.iter().max_by_key(|step| step.bytes.saturating_add(step.repeated_bytes))
}

/// Names a frame that is a runtime's. Where Fortran's is most of the stack, the cure is in the line that calls it.
fn with_runtime<'a>(draft: Draft, context: &Context<'a>, subject: &Subject<'a>) -> Draft {
    let frame = context.graph(subject).and_then(|(stacks, kernel)| RuntimeFrame::of(stacks.program, kernel));
    let Some(frame) = frame else { return draft };
    let draft = draft.note(frame.in_words());
    if frame.is_fortrans() && frame.bytes > subject.kernel.needed.bytes / 2 {
        draft.remedy(AVOID_FORTRAN_RUNTIME)
    } else {
        draft
    }
}

/// Points `draft` at the largest stack object of `function`, whose frame has `bytes`, and lists its largest in a note.
fn with_objects(draft: Draft, program: &Program, function: FunctionId, bytes: u64) -> Draft {
    let function = &program[function];
    let mut objects: Vec<_> = function.frame_objects().collect();
    objects.sort_by_key(|object| std::cmp::Reverse(object.bytes));
    let draft = draft
        .at(function.location.as_ref(), format!("its frame is {bytes} bytes"))
        .notes(overallocation(function));
    let Some(largest) = objects.first() else { return draft };
    let described =
        objects.iter().map(|object| format!("{} ({} bytes)", name(object), object.bytes.unwrap_or(0)));
    draft
        .at(
            largest.location.as_ref(),
            format!("{} takes {} bytes", name(largest), largest.bytes.unwrap_or(0)),
        )
        .naming(&largest.name)
        .note(format!("the frame of {} holds {}", quoted(&function.name), list(described, objects.len(), 3)))
}
