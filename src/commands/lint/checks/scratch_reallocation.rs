//! The device's scratch is too large for a queue to keep between launches.

use crate::analysis::explain::words::large_size;
use crate::commands::lint::context::Context;
use crate::commands::lint::draft::{Draft, Drafts};
use crate::needed::Bound;

/// With this, a queue keeps its scratch whatever the size.
const NO_RECLAIM: &str = "HSA_NO_SCRATCH_RECLAIM=1";

pub fn check<'a>(context: &Context<'a>) -> Drafts<'a> {
    context.each_kernel(|subject| {
        let scratch =
            context.device_scratch(subject).filter(|scratch| scratch.bytes > scratch.retained_bytes)?;
        let total = large_size(scratch.bytes);
        let kept = large_size(scratch.retained_bytes);
        let most = scratch.retained_bytes_per_lane;
        // A lower limit helps only if it is what sets the grant, and is safe only if the need has a bound.
        let needed = subject.kernel.needed;
        let reported = subject.reported.scratch_bytes;
        let can_lower_limit = needed.bound != Bound::AtLeast && needed.bytes.max(reported) <= most;
        let mut remedy = match (subject.is_dynamic() && reported <= most, can_lower_limit) {
            (true, true) => format!("get rid of the dynamic stack or lower the stack limit to {most} bytes"),
            (true, false) => {
                format!("get rid of the dynamic stack, and keep the scratch within {most} bytes per lane")
            }
            (false, _) => format!("bring the scratch down to {most} bytes per lane"),
        };
        match scratch.variable {
            Some(variable) => {
                remedy +=
                    &format!(", or set `{variable}={}` or `{NO_RECLAIM}` in the environment", scratch.bytes);
            }
            None if scratch.fits_pool => remedy += &format!(", or set `{NO_RECLAIM}` in the environment"),
            None => {}
        }
        let draft = Draft::new(format!(
            "a full {} would take {total} of scratch for it, over the {kept} that a queue keeps by default, \
             so each launch reallocates it",
            scratch.device
        ));
        Some(
            draft
                .note(context.what_a_launch_gets(subject))
                .remedy(remedy)
                .about_the_build()
                .weight(scratch.bytes),
        )
    })
}
