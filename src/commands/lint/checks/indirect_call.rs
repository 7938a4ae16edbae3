//! The kernel calls through a pointer.

use super::contradicted_facts;
use crate::analysis::explain::words::{amount, fact_key, targets};
use crate::commands::lint::context::{Context, NAMES_SHOWN, names};
use crate::commands::lint::draft::{Draft, Drafts};
use crate::names::quoted;
use crate::needed::{CauseKind, Contradiction, Resolution};

pub fn check<'a>(context: &Context<'a>) -> Drafts<'a> {
    let mut drafts = contradicted_facts(context, |found| matches!(found, Contradiction::Target(..)));
    drafts.extend(in_code(context));
    drafts
}

fn in_code<'a>(context: &Context<'a>) -> Drafts<'a> {
    context.each_graph(|subject, stacks, kernel| {
        let program = stacks.program;
        let needed = subject.kernel.needed;
        let has_limit = subject.kernel.launch.stack_limit.is_some();
        // A user who has set a limit knows that the stack is dynamic; all that is left to check is its size.
        let fits = stacks
            .possible_excess(kernel)
            .is_some_and(|excess| subject.grant.bytes >= needed.bytes.saturating_add(excess));
        let mut callers = subject.causes(CauseKind::IndirectCall);
        callers.retain(|cause| match stacks.resolution(cause) {
            Resolution::Stated => false,
            Resolution::Table => !(has_limit && fits),
            Resolution::Vtable | Resolution::AddressTaken | Resolution::Unknown => true,
        });
        callers.sort_by_key(|cause| std::cmp::Reverse(stacks.resolution(cause)));
        let (&first, others) = callers.split_first()?;
        let caller = &program[first.function()].name;
        let who = if first.function() == kernel { String::new() } else { format!("{} ", quoted(caller)) };
        let remedy = match stacks.resolution(first) {
            Resolution::Vtable | Resolution::AddressTaken | Resolution::Unknown => format!(
                "call the targets directly, from a `switch` or a template, or list them in \
                 scratchlint.toml, as `facts.targets.{} = [\"a\", \"b\"]`",
                fact_key(caller)
            ),
            _ => "call the targets directly, from a `switch` or a template, or pass the stack limit that \
                 you set as `--stack-limit`"
                .into(),
        };
        let draft = Draft::new(format!("{who}calls through a pointer, {}", subject.consequence()))
            .caused_by(program, first, "the compiler does not count this callee's stack")
            .note(targets(stacks, first.call?))
            .note(format!("the kernel needs {}, and {}", amount(needed), context.what_a_launch_gets(subject)))
            .note_if(
                !others.is_empty(),
                format!("there are more indirect calls in {}", names(program, others, NAMES_SHOWN)),
            );
        Some(draft.remedy(remedy).weight(needed.bytes))
    })
}
