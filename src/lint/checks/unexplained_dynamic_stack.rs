//! Compiled code has a dynamic stack, and its machine code was not read or does not show why.

use crate::lint::context::Context;
use crate::lint::draft::{Draft, Drafts};
use crate::lint::words::undecided;
use crate::need::CauseKind;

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
            _ => return None,
        };
        let remedy = "run `scratchlint lint` on the IR that this was built from, which `-save-temps` keeps";
        Some(draft.note(context.what_a_launch_gets(subject)).remedy(remedy))
    })
}
