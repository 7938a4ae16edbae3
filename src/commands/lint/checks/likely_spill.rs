//! The IR holds more values at once than there are registers.

use super::more_registers::with_remedy;
use crate::analysis::explain::predicted_peak;
use crate::analysis::explain::words::peak_in_words;
use crate::commands::lint::context::Context;
use crate::commands::lint::draft::{Draft, Drafts};
use crate::program::SpillRisk;

pub fn check<'a>(context: &Context<'a>) -> Drafts<'a> {
    if context.is_unoptimized() {
        return Vec::new();
    }
    context.each_kernel(|subject| {
        let reported = subject.reported;
        if reported.spill_risk != Some(SpillRisk::Likely) {
            return None;
        }
        let (function, peak) = predicted_peak(context.unit, subject.kernel)?;
        let draft = Draft::new(format!("will likely spill: {}", peak_in_words(function, peak)))
            .at(peak.location.as_ref(), "most values are live here")
            .note(format!(
                "its scratch will be {} bytes; `--measure=risky` settles it",
                reported.scratch_range
            ));
        Some(with_remedy(draft, context, subject, peak.live_vgprs?).weight(reported.scratch_bytes))
    })
}
