//! Compiled code has a dynamic stack, and its machine code was not read or does not show why, or how much.

use super::contradicted_facts;
use crate::analysis::explain::words::{SHOW_FRAMES, undecided};
use crate::commands::lint::context::{Context, Subject};
use crate::commands::lint::draft::{Draft, Drafts};
use crate::needed::{CauseKind, Contradiction, Resolution, StackAnalysis};
use crate::target::ASSUMED_CALL_BYTES;

pub fn check<'a>(context: &Context<'a>) -> Drafts<'a> {
    let mut drafts = contradicted_facts(context, |found| matches!(found, Contradiction::Frame(..)));
    drafts.extend(in_code(context));
    drafts
}

fn in_code<'a>(context: &Context<'a>) -> Drafts<'a> {
    context.each_kernel(|subject| {
        let draft = match context.graph(subject) {
            Some((stacks, kernel)) => undecided_cause(subject, stacks).or_else(|| {
                (stacks.only_frames_are_hidden(kernel) && is_silenced(subject, stacks)).then(hidden_frames)
            }),
            None => calls_not_read(context, subject),
        };
        Some(draft?.note(context.what_is_left(subject)))
    })
}

const LINT_THE_IR: &str = "run `scratchlint lint` on its optimized IR, from `-p BUILD` or clang's `--offload-device-only -emit-llvm`";

fn undecided_cause(subject: &Subject<'_>, stacks: &StackAnalysis<'_>) -> Option<Draft> {
    let program = stacks.program;
    let cause = subject.causes.of_kind(CauseKind::Unknown).next()?;
    let draft = Draft::of_variant(
        "unknown cause",
        format!("the stack is dynamic, and {}", undecided(program, cause)),
    );
    Some(draft.caused_by(program, cause, "perhaps the cause").remedy(LINT_THE_IR))
}

fn hidden_frames() -> Draft {
    Draft::of_variant(
        "hidden frames",
        "scratchlint cannot tell whether the stack fits, as the machine code hides some frames",
    )
    .remedy(format!("{SHOW_FRAMES}, or state their sizes under `[facts.frames]`"))
}

/// Older code objects have no flag for a dynamic stack; a guess in the size stands in for it.
fn calls_not_read(context: &Context<'_>, subject: &Subject<'_>) -> Option<Draft> {
    let bytes = subject.reported.scratch_bytes;
    let doubt = match subject.reported.dynamic_stack {
        Some(true) => "why the stack is dynamic".into(),
        None if context.unit.adds_assumed_sizes(subject.reported) && bytes >= ASSUMED_CALL_BYTES => {
            format!("whether its {bytes} bytes of scratch hold a guess for an unbounded call")
        }
        _ => return None,
    };
    Some(
        Draft::of_variant("unread calls", format!("without its calls, scratchlint cannot tell {doubt}"))
            .remedy(LINT_THE_IR),
    )
}

/// Whether a fact or a stack limit has silenced the lint about some cause, in favour of a check of the total.
fn is_silenced(subject: &Subject<'_>, stacks: &StackAnalysis<'_>) -> bool {
    let has_limit = subject.kernel.launch.stack_limit.is_some();
    subject.causes.list.iter().any(|cause| match (cause.kind, stacks.resolution(cause)) {
        (CauseKind::IndirectCall, Resolution::Stated) => true,
        (CauseKind::IndirectCall, Resolution::Table) => has_limit,
        (CauseKind::Recursion, _) => {
            stacks.cycle_of(cause.function()).is_some_and(|cycle| cycle.stated_depth.is_some())
        }
        (CauseKind::ExternalCall, _) => stacks.has_stated_frame(cause.function()),
        (CauseKind::DynamicAlloca, _) => stacks.has_stated_allocas(cause.function()),
        _ => false,
    })
}
