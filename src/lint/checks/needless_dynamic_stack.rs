//! The stack is dynamic, or padded with a guess, only because callees lack `norecurse`.

use crate::explain::words::{amount, device_total};
use crate::lint::context::{Context, NAMES_SHOWN, Subject, names};
use crate::lint::draft::{Draft, Drafts};
use crate::need::CauseKind;
use crate::program::Linkage;

const NAMES_IN_NOTE: usize = 8;

pub fn check<'a>(context: &Context<'a>) -> Drafts<'a> {
    context.each_graph(|subject, stacks, _| {
        let (program, unmarked) = (stacks.program, subject.causes(CauseKind::MissingNorecurse));
        let first = *unmarked.first().filter(|_| unmarked.len() == subject.causes.list.len())?;
        let listed = names(program, &unmarked, NAMES_SHOWN);
        let culprits = match (unmarked.len(), first.is_certain) {
            (1, _) => format!("{listed} lacks"),
            (_, true) => format!("{listed} lack"),
            (_, false) => format!("at least one of {listed} lacks"),
        };
        let effect = if subject.is_dynamic() {
            "the stack is dynamic"
        } else {
            "the stack size is padded with a guess"
        };
        let is_unoptimized = context.unit.ir().is_some_and(|ir| ir.module.unoptimized);
        let is_replaceable = unmarked.iter().map(|cause| program[cause.function()].linkage).any(|linkage| {
            linkage == Linkage::Replaceable || (linkage == Linkage::Merged && !is_unoptimized)
        });
        let remedy = match (context.unit.codegen(), is_unoptimized) {
            (None, _) => {
                "run `scratchlint lint` and `scratchlint fix` on the IR that this was built from, or \
                 let the callees be inlined"
            }
            _ if is_replaceable => {
                "once the device code is linked, add the attribute with `scratchlint fix IR -o OUT \
                 --whole-program`; until then the linker may choose another body"
            }
            (Some(_), true) => {
                "build with optimization, which infers the attribute, or add it with `scratchlint fix \
                 IR -o OUT`"
            }
            (Some(_), false) => {
                "add the attribute with `scratchlint fix IR -o OUT`, or let the callees be inlined"
            }
        };
        let draft = Draft::new(format!("{effect} only because {culprits} `norecurse`"))
            .caused_by(program, first, "this call could recurse, as far as the compiler knows")
            .note(format!("nothing that the kernel calls is on a cycle; {}", cost(context, subject)))
            .notes((unmarked.len() > NAMES_SHOWN + 1).then(|| {
                format!("`scratchlint why` lists them all: {}", names(program, &unmarked, NAMES_IN_NOTE))
            }))
            .notes(context.device_scratch(subject).map(|total| format!("that is {}", device_total(&total))));
        Some(draft.notes(context.older_cap(subject)).remedy(remedy).weight(subject.grant.bytes))
    })
}

fn cost(context: &Context<'_>, subject: &Subject<'_>) -> String {
    let (needed, granted) = (subject.kernel.needed, subject.grant.bytes);
    let runtime = context.options.launch.runtime();
    if granted > needed.bytes {
        format!("it needs {}, yet each launch under {runtime} gets {granted} bytes per lane", amount(needed))
    } else {
        format!("it needs {}, and what it gets now depends on the runtime's stack limit", amount(needed))
    }
}
