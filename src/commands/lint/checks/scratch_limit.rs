//! The reported scratch is over the hardware's limit or the user's budget.

use super::{heaviest, with_objects, with_runtime};
use crate::analysis::Metric;
use crate::commands::lint::context::{Context, range_doubt};
use crate::commands::lint::draft::{Draft, Drafts};

pub fn check<'a>(context: &Context<'a>) -> Drafts<'a> {
    context.each_kernel(|subject| {
        let bytes = subject.reported.scratch_bytes;
        let most = context.hardware.max_scratch_bytes(subject.reported.wave_size);
        let (limit, whose) = match bytes {
            0 => return None,
            _ if bytes > most => (most, format!("the limit of {most} on {}", context.unit.target.processor)),
            _ => {
                let budget = context.limits(subject).get(Metric::Scratch).filter(|&budget| bytes > budget)?;
                (budget, format!("its budget of {budget}"))
            }
        };
        let mut draft = Draft::new(format!("uses {bytes} bytes of scratch per lane, over {whose}"));
        if let Some((stacks, kernel)) = context.graph(subject) {
            let path = stacks.deepest_known_path(kernel);
            let (function, frame) = heaviest(&path).map_or((kernel, 0), |step| (step.function, step.bytes));
            draft =
                with_objects(draft.along(stacks.program, &path.call_path()), stacks.program, function, frame);
        }
        let remedy = if bytes > most {
            draft = draft.doubt(context.hardware_doubt());
            "move the largest objects to global memory; no launch can get this much"
        } else {
            "see where it comes from with `scratchlint why`, or raise the `[[budget]]` in scratchlint.toml"
        };
        Some(
            with_runtime(draft.remedy(remedy), context, subject)
                .doubt(range_doubt(bytes, subject.reported.scratch_range.least, limit))
                .weight(bytes),
        )
    })
}
