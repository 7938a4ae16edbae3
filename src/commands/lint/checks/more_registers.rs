//! What the lints on spills share: the kernel's budget of registers, and the remedy.

use crate::analysis::explain::registers::RegisterLimits;
use crate::commands::advise::likeliest_lever;
use crate::commands::lint::context::{Context, Subject};
use crate::commands::lint::draft::Draft;

pub fn with_budget<'a>(draft: Draft, context: &Context<'a>, subject: &Subject<'a>) -> Draft {
    let budget = RegisterLimits::of(context.unit, subject.kernel).budget();
    draft.note(format!("it uses {}; its budget is {budget}", subject.reported.vector_registers()))
}

/// `wanted` is how many registers the kernel's values would take. As in `advise`, what keeps the waves comes first.
pub fn with_remedy<'a>(draft: Draft, context: &Context<'a>, subject: &Subject<'a>, wanted: u32) -> Draft {
    let mut remedy = RegisterLimits::of(context.unit, subject.kernel).remedy(wanted);
    let lever = likeliest_lever(context.unit, subject.kernel);
    if let Some(how) = lever.and_then(|edit| edit.written_in(context.language(subject))) {
        remedy = format!("{how} may end this at no cost in waves; or else, {remedy}");
    }
    draft.remedy(context.with_advise(subject, remedy))
}
