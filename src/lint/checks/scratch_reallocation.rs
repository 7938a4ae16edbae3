//! The device's scratch is too large for a queue to keep between launches.

use crate::explain::words::large_size;
use crate::lint::context::Context;
use crate::lint::draft::{Draft, Drafts};

pub fn check<'a>(context: &Context<'a>) -> Drafts<'a> {
    context.each_kernel(|subject| {
        let scratch =
            context.device_scratch(subject).filter(|scratch| scratch.bytes > scratch.retained_bytes)?;
        let (total, kept) = (large_size(scratch.bytes), large_size(scratch.retained_bytes));
        let most = scratch.retained_bytes_per_lane;
        let shrink = if subject.is_dynamic() && subject.kernel.needed.bytes <= most {
            format!("get rid of the dynamic stack or lower the stack limit to {most} bytes")
        } else {
            format!("bring the scratch down to {most} bytes per lane")
        };
        let draft = Draft::new(format!(
            "its scratch comes to {total} on the {}, over the {kept} that a queue keeps, so each \
             launch reallocates it",
            scratch.device
        ));
        let remedy = format!("{shrink}, or set `{}={}` in the environment", scratch.variable, scratch.bytes);
        Some(draft.note(context.what_a_launch_gets(subject)).remedy(remedy).weight(scratch.bytes))
    })
}
