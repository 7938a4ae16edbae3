//! A SIMD holds few waves of the kernel at once.

use crate::analysis::explain::machine::{limiter, next_wave};
use crate::commands::lint::context::Context;
use crate::commands::lint::draft::{Draft, Drafts};
use crate::launch::{Limiter, NextOccupancy};
use crate::target::Language;

pub fn check<'a>(context: &Context<'a>) -> Drafts<'a> {
    context.each_kernel(|subject| {
        let reported = subject.reported;
        let launch = &subject.kernel.launch;
        let most = context.hardware.waves_per_simd;
        let occupancy = launch.occupancy(reported, context.hardware)?;
        if occupancy.waves == 0 || !occupancy.is_low(context.hardware) {
            return None;
        }
        let remedy = match (occupancy.limited_by, context.language(subject)) {
            (Limiter::Lds, Language::Triton) => "use a smaller `num_stages`, or smaller block sizes",
            (Limiter::Lds, _) => "use less LDS, or share it among larger blocks",
            (Limiter::WavesPerEu, Language::Triton) => "raise `waves_per_eu`, or leave it out",
            (Limiter::WavesPerEu, _) => "raise the upper limit of its waves-per-eu setting",
            (Limiter::BlockSize, _) => "launch blocks of another size",
            _ => "keep fewer values live at once; `scratchlint why --pressure` shows where",
        };
        let draft = Draft::new(format!(
            "runs {} of {most} waves per SIMD, limited by {}",
            occupancy.waves,
            limiter(&occupancy, reported)?
        ))
        .notes(NextOccupancy::of(reported, launch, context.hardware).as_ref().map(next_wave));
        Some(draft.remedy(context.with_advise(subject, remedy)).weight((most - occupancy.waves).into()))
    })
}
