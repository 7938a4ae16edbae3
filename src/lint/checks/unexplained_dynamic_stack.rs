//! Compiled code has a dynamic stack, and its machine code was not read or does not show why, or how much.

use crate::lint::context::{Context, Subject};
use crate::lint::draft::{Draft, Drafts};
use crate::lint::words::undecided;
use crate::need::{CauseKind, Resolution, Stacks};

pub fn check<'a>(context: &Context<'a>) -> Drafts<'a> {
    context.each_kernel(|subject| {
        let open = subject.causes.of_kind(CauseKind::Unknown).next();
        let draft = match (context.graph(subject), open) {
            (Some((stacks, _)), Some(cause)) => {
                Draft::new(format!("the stack is dynamic, and {}", undecided(stacks.program, cause)))
                    .along(stacks.program, &cause.path)
                    .at(cause.location(stacks.program), "perhaps this call")
            }
            (None, _) if subject.is_dynamic() => Draft::new(
                "the stack is dynamic, and scratchlint cannot tell why without reading the kernel's calls",
            ),
            (Some((stacks, kernel)), None) if stacks.only_frames_are_hidden(kernel) && is_silenced(context, subject, stacks) => {
                let message = "scratchlint cannot tell whether the stack fits, as the machine code does not show the size of every frame";
                let remedy = "compile with `-fstack-size-section`, or state the sizes under `[facts.frames]` in scratchlint.toml";
                return Some(Draft::new(message).note(context.what_is_left(subject)).remedy(remedy));
            }
            _ => return None,
        };
        let remedy = "run `scratchlint lint` on the IR that this was built from, which `-save-temps` keeps";
        Some(draft.note(context.what_a_launch_gets(subject)).remedy(remedy))
    })
}

/// Whether a fact or a stack limit has silenced the lint about some cause, in favour of a check of the total.
fn is_silenced(context: &Context<'_>, subject: &Subject<'_>, stacks: &Stacks<'_>) -> bool {
    let has_limit = context.options.launch.stack_limit.is_some();
    subject.causes.list.iter().any(|cause| match (cause.kind, stacks.resolution(cause)) {
        (CauseKind::IndirectCall, Resolution::Stated) => true,
        (CauseKind::IndirectCall, Resolution::Table | Resolution::Vtable) => has_limit,
        (CauseKind::Recursion, _) => {
            stacks.cycle_of(cause.function()).is_some_and(|cycle| cycle.stated_depth.is_some())
        }
        (CauseKind::ExternalCall, _) => stacks.has_stated_frame(cause.function()),
        (CauseKind::DynamicAlloca, _) => stacks.has_stated_allocas(cause.function()),
        _ => false,
    })
}
