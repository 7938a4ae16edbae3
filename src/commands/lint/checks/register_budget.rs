//! Registers, spills or occupancy are outside the user's budget.

use crate::analysis::Metric;
use crate::commands::lint::context::Context;
use crate::commands::lint::draft::{Draft, Drafts};

pub fn check<'a>(context: &Context<'a>) -> Drafts<'a> {
    context.each_kernel(|subject| {
        let excesses = context.limits(subject).exceeded_by(subject.kernel).into_iter();
        // These two have lints of their own.
        let mut excesses = excesses.filter(|excess| ![Metric::Scratch, Metric::Lds].contains(&excess.metric));
        let draft = Draft::new(excesses.next()?.message)
            .notes(excesses.map(|other| format!("it also {}", other.message)));
        Some(draft.remedy(
            "see what limits it with `scratchlint why`, or change the `[[budget]]` in scratchlint.toml",
        ))
    })
}
