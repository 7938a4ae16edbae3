//! Flat scratch is set up in a kernel that cannot use it.

use crate::commands::lint::context::Context;
use crate::commands::lint::draft::{Draft, Drafts};
use crate::needed::{CauseKind, Trust};
use crate::target::{FlatScratchRule, Language};

pub fn check<'a>(context: &Context<'a>) -> Drafts<'a> {
    let unit = context.unit;
    let stacks = context.stacks.as_ref().filter(|stacks| stacks.program.is_from_ir);
    let casts =
        stacks.map(|stacks| stacks.search(Trust::Direct, |id| stacks.program[id].ir.casts_private_to_flat));

    let remedy = match unit.compiler().map(|compiler| compiler.release().flat_scratch_init) {
        Some(FlatScratchRule::UnlessDenied) => {
            "run `opt -passes=amdgpu-attributor` before `llc`, as `opt -O2` does, to infer \
             \"amdgpu-no-flat-scratch-init\""
        }
        _ => {
            "this LLVM sets it up for any call or stack object; one that knows \
             \"amdgpu-no-flat-scratch-init\" does not"
        }
    };
    context.each_kernel(|subject| {
        // Nothing that a user of Julia writes can change it.
        if context.language(subject) == Language::Julia {
            return None;
        }
        let reported = subject.reported;
        let has_unknown_callee = (subject.causes.list.iter()).any(|cause| {
            matches!(cause.kind, CauseKind::ExternalCall | CauseKind::IndirectCall | CauseKind::AssemblyCall)
        });
        let reason = match casts.as_ref().zip(subject.kernel.function) {
            _ if !reported.flat_scratch_init || has_unknown_callee => return None,
            _ if !reported.private_segment_enabled && reported.scratch_bytes == 0 => {
                "the kernel has no scratch"
            }
            Some((casts, kernel)) if !casts.reaches(kernel) => {
                "no stack address is ever cast to a flat pointer"
            }
            _ => return None,
        };
        let draft = Draft::new(format!("flat scratch is set up, but {reason}"))
            .note("it costs two user SGPRs and a few instructions at the start of each wave");
        Some(draft.remedy(remedy).about_the_build())
    })
}
