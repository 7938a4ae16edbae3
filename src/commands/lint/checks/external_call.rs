//! The kernel calls a function that the compiler does not see.

use crate::analysis::explain::words::{AVOID_FORTRAN_RUNTIME, fact_key};
use crate::commands::lint::context::{Context, NAMES_SHOWN, names};
use crate::commands::lint::draft::{Draft, Drafts};
use crate::names::{FORTRAN_RUNTIME_PREFIX, OPENMP_RUNTIME_PREFIX};
use crate::needed::CauseKind;

/// How the names of ROCm's device libraries begin.
const DEVICE_LIBRARIES: [&str; 2] = ["__ocml_", "__ockl_"];

pub fn check<'a>(context: &Context<'a>) -> Drafts<'a> {
    context.each_graph(|subject, stacks, _| {
        let program = stacks.program;
        let mut callees = subject.causes(CauseKind::ExternalCall);
        callees.retain(|cause| !stacks.has_stated_frame(cause.function()));
        // The runtime's own entry points go with linking. What the user's code brought in may not.
        callees.sort_by_key(|cause| program[cause.function()].name.starts_with(OPENMP_RUNTIME_PREFIX));
        let first = *callees.first()?;
        let callee = &program[first.function()];
        let listed = names(program, &callees, NAMES_SHOWN);
        let consequence = subject.consequence();
        let draft = if callee.is_defined && !program.is_from_ir {
            Draft::of_variant("other object", format!("calls {listed} in another object, {consequence}"))
                .note(format!(
                    "the linker does not update the descriptor, which says {} bytes",
                    subject.reported.scratch_bytes
                ))
                .remedy(
                    "link the device code as IR (in HIP, with `-fgpu-rdc`), so that the compiler sees \
                     the callee",
                )
        } else {
            let is = if callees.len() == 1 { "is" } else { "are" };
            let remedy = if DEVICE_LIBRARIES.iter().any(|prefix| callee.name.starts_with(prefix)) {
                "this is a device library function: lint the IR after those libraries are linked in".into()
            } else if callee.name.starts_with(FORTRAN_RUNTIME_PREFIX) {
                AVOID_FORTRAN_RUNTIME.into()
            } else if !program.is_from_ir {
                format!(
                    "link the objects first (`ld.lld -shared`) and lint the result, or state its stack in \
                     scratchlint.toml, as `facts.frames.{} = BYTES`",
                    fact_key(&callee.name)
                )
            } else {
                format!(
                    "link the definition in before code generation (`--link` checks files \
                     together), or state its stack in scratchlint.toml, as `facts.frames.{} = \
                     BYTES`",
                    fact_key(&callee.name)
                )
            };
            Draft::of_variant(
                "undefined",
                format!("calls {listed}, which {is} not defined here, {consequence}"),
            )
            .remedy(remedy)
        };
        let room = context.what_is_left(subject);
        Some(draft.caused_by(program, first, "the compiler does not know this callee's stack").note(room))
    })
}
