//! Registers are spilled or reloaded each time round a loop.

use super::more_registers::{with_budget, with_remedy};
use crate::commands::lint::context::Context;
use crate::commands::lint::draft::{Draft, Drafts};
use crate::program::AccessKind;

pub fn check<'a>(context: &Context<'a>) -> Drafts<'a> {
    if context.is_unoptimized() {
        return Vec::new();
    }
    context.each_kernel(|subject| {
        let mut spots = context.inspected(subject)?.spots();
        spots.retain(|spot| spot.first.kind == AccessKind::Spill && spot.first.loop_depth > 0);
        let worst = spots.first()?;
        let total = spots.iter().map(|spot| spot.loads + spot.stores).sum::<u32>();
        let depth = worst.first.loop_depth;
        let draft = Draft::new(format!(
            "spills inside a loop, with {total} stores and loads at depths up to {depth}"
        ))
        .at(worst.line.as_ref(), format!("{} here", worst.instructions()))
        .note_if(
            worst.line.is_none(),
            format!("the worst are at {}; -gline-tables-only gives them a line", worst.place()),
        );
        let draft = with_budget(draft, context, subject);
        let wanted = subject.reported.vgprs?.saturating_add(subject.reported.vgpr_spills?);
        Some(with_remedy(draft, context, subject, wanted).weight(u64::from(depth) << 32 | u64::from(total)))
    })
}
