//! The stack is dynamic, or padded with a guess, only because callees lack `norecurse`.

use super::{julia, with_runtime};
use crate::analysis::explain::edit::Edit;
use crate::analysis::explain::words::{amount, device_total};
use crate::commands::lint::context::{Context, NAMES_SHOWN, Subject, names};
use crate::commands::lint::draft::{Draft, Drafts};
use crate::names::is_library_function;
use crate::needed::CauseKind;
use crate::program::{JuliaCalls, Linkage};
use crate::target::Language;

const NAMES_IN_NOTE: usize = 8;

pub fn check<'a>(context: &Context<'a>) -> Drafts<'a> {
    context.each_graph(|subject, stacks, kernel| {
        let program = stacks.program;
        let unmarked = subject.causes(CauseKind::MissingNorecurse);
        if unmarked.len() < subject.causes.list.len() {
            return None;
        }
        let first = *unmarked.first()?;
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
        let symbols = unmarked.iter().map(|cause| program[cause.function()].name.clone()).collect();
        let draft = Draft::new(format!("{effect} only because {culprits} `norecurse`"))
            .caused_by(program, first, "this call could recurse, as far as the compiler knows")
            .note(format!("nothing that the kernel calls is on a cycle; {}", cost(subject)))
            .note_if(
                unmarked.len() > NAMES_SHOWN + 1,
                format!("`scratchlint why` lists them all: {}", names(program, &unmarked, NAMES_IN_NOTE)),
            )
            .notes(context.device_scratch(subject).map(|total| format!("that is {}", device_total(&total))));
        let draft = draft.notes(context.older_cap(subject)).weight(subject.grant.bytes);
        if context.language(subject) != Language::Julia {
            let draft = draft.remedy(remedy(context, subject, symbols, is_replaceable));
            return Some(with_runtime(draft, context, subject));
        }
        // Kernels that reach one function of the runtime each do so from a line of their own.
        let draft = draft.about(&subject.kernel.name).remedy(julia::without_calls(program, kernel));
        let has_users_line = first.call.is_some_and(|call| program[call].location().is_some());
        if has_users_line || JuliaCalls::of(program, kernel).own.contains(&first.function()) {
            Some(draft)
        } else {
            Some(draft.at(program[kernel].location.as_ref(), ""))
        }
    })
}

fn remedy(
    context: &Context<'_>,
    subject: &Subject<'_>,
    symbols: Vec<String>,
    is_replaceable: bool,
) -> String {
    const FIX: &str = "`scratchlint fix IR -o OUT`";
    let in_source = change_in_source(context.language(subject), symbols);
    match (context.unit.ir(), in_source) {
        (Some(ir), _) if ir.module.unoptimized && !is_replaceable => {
            format!("build with -O1 or more, which infers the attribute, or add it with {FIX}")
        }
        (_, Some(in_source)) if is_replaceable => format!("make the callees `static`, so that no other body can replace them, or {in_source}"),
        (Some(_), Some(in_source)) => format!("{in_source}; on IR, {FIX} adds the attribute"),
        (None, Some(in_source)) => format!("if it is built with -O0, optimize it; otherwise {in_source}"),
        (None, None) => "run `scratchlint lint` and `scratchlint fix` on the IR that this was built from, or let the callees be inlined".into(),
        _ if is_replaceable => "once the device code is linked, add the attribute with `scratchlint fix IR -o OUT \
             --whole-program`; until then the linker may choose another body".into(),
        _ => format!("add the attribute with {FIX}, or let the callees be inlined"),
    }
}

/// What ends the dynamic stack without touching IR: inlining the callees, or forcing the attribute on them.
fn change_in_source(language: Language, callees: Vec<String>) -> Option<String> {
    if language == Language::Unknown {
        return None;
    }
    let mut changes = Vec::new();
    if !callees.iter().any(|name| is_library_function(name)) {
        changes.extend(Edit::Inline(callees.clone()).written_in(language).map(|how| format!("put {how}")));
    }
    if callees.len() <= NAMES_SHOWN {
        changes
            .extend(Edit::Norecurse(callees).written_in(language).map(|how| format!("compile with {how}")));
    }
    if changes.is_empty() { None } else { Some(changes.join(", or ")) }
}

fn cost(subject: &Subject<'_>) -> String {
    let needed = subject.kernel.needed;
    let granted = subject.grant.bytes;
    let runtime = subject.kernel.launch.runtime;
    if granted > needed.bytes {
        format!("it needs {}, yet each launch under {runtime} gets {granted} bytes per lane", amount(needed))
    } else {
        format!("it needs {}, and what it gets now depends on the runtime's stack limit", amount(needed))
    }
}
