//! A function allocates stack as it runs.

use super::contradicted_facts;
use crate::analysis::explain::words::{dynamic_allocation, fact_key, overallocation, worst_dynamic_alloca};
use crate::commands::lint::context::{Context, NAMES_SHOWN, names};
use crate::commands::lint::draft::{Draft, Drafts};
use crate::names::quoted;
use crate::needed::{CauseKind, Contradiction};

pub fn check<'a>(context: &Context<'a>) -> Drafts<'a> {
    let mut drafts = contradicted_facts(context, |found| matches!(found, Contradiction::Allocas(..)));
    drafts.extend(in_code(context));
    drafts
}

fn in_code<'a>(context: &Context<'a>) -> Drafts<'a> {
    context.each_graph(|subject, stacks, kernel| {
        let program = stacks.program;
        let mut owners = subject.causes(CauseKind::DynamicAlloca);
        owners.retain(|cause| !stacks.has_stated_allocas(cause.function()));
        let (&first, others) = owners.split_first()?;
        let function = &program[first.function()];
        let (what, is_constant) = dynamic_allocation(function);
        let who =
            if first.function() == kernel { String::new() } else { format!("{} ", quoted(&function.name)) };
        let remedy = if is_constant {
            "move the alloca to the function's entry block, where it becomes part of the frame".into()
        } else {
            format!(
                "use an array of the largest size needed, or state the most that it takes in \
                 scratchlint.toml, as `facts.allocas.{} = BYTES`",
                fact_key(&function.name)
            )
        };
        let variable = worst_dynamic_alloca(function).map_or("", |object| &object.name);
        let label = if variable.is_empty() { "this".into() } else { format!("`{variable}`") };
        let draft = Draft::new(format!("{who}allocates {what}, {}", subject.consequence()))
            .caused_by(program, first, format!("the compiler does not count {label}"))
            .naming(variable)
            .note(context.what_is_left(subject))
            .notes(overallocation(function).map(|cause| {
                let spare = subject.grant.bytes.saturating_sub(subject.kernel.needed.bytes);
                format!("{cause}, which leaves room for {} bytes more", spare / function.alloca_factor())
            }))
            .note_if(
                !others.is_empty(),
                format!("there are more in {}", names(program, others, NAMES_SHOWN)),
            );
        Some(draft.remedy(remedy))
    })
}
