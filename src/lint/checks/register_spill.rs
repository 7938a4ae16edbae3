//! Vector registers are spilled to scratch.

use crate::launch::vgpr_budget;
use crate::lint::context::{Context, Subject};
use crate::lint::draft::{Draft, Drafts};
use crate::target::{Agprs, MAX_BLOCK_SIZE, WORD};
use crate::util::phrase::count;

pub fn check<'a>(context: &Context<'a>) -> Drafts<'a> {
    // Without optimization every value that outlives its block is spilled, whatever the pressure.
    if context.unit.codegen().is_some_and(|codegen| !codegen.optimizes()) {
        return Vec::new();
    }
    context.each_kernel(|subject| {
        let reported = subject.reported;
        let (spills, vgprs) = (reported.vgpr_spills.filter(|&spills| spills > 0)?, reported.vgprs?);
        let own_frame = context.graph(subject).map(|(stacks, kernel)| stacks.program[kernel].frame);
        let room = match own_frame.filter(|frame| frame.size.is_exact()) {
            Some(frame) => frame
                .size
                .bytes()
                .saturating_sub(frame.parts.allocas)
                .saturating_sub(frame.parts.emergency_slot),
            None => reported.scratch_bytes,
        };
        if room < WORD {
            return None;
        }
        let into_agprs =
            context.hardware.agprs != Agprs::None && reported.agprs.is_some_and(|agprs| agprs > 0);
        let draft = Draft::new(format!(
            "spills {}, and uses {} bytes of scratch per lane",
            count(spills as usize, "VGPR"),
            reported.scratch_bytes
        ))
        .notes(into_agprs.then(|| "the count includes spills to AGPRs, which do not reach memory".into()));
        Some(advise(draft, context, subject, vgprs, spills).weight(spills.into()))
    })
}

fn advise(draft: Draft, context: &Context<'_>, subject: &Subject<'_>, vgprs: u32, spills: u32) -> Draft {
    let reported = subject.reported;
    let declared = reported.max_block_size.unwrap_or(MAX_BLOCK_SIZE).clamp(1, MAX_BLOCK_SIZE);
    let budget = |threads| vgpr_budget(reported, context.hardware, threads);
    let has = budget(declared);
    let draft = draft.note(format!(
        "it uses {} of the {has} that its launch bound of {declared} threads allows",
        reported.vector_registers()
    ));
    let mut roomier = std::iter::successors(Some(MAX_BLOCK_SIZE), |threads| Some(threads / 2))
        .take_while(|&threads| threads >= reported.wave_size.max(1))
        .filter(|&threads| budget(threads) > has);
    let enough = vgprs.saturating_add(spills).min(budget(1));
    let is_at_bound = vgprs.saturating_add(context.hardware.vgpr_granule(reported.wave_size)) > has;
    draft.remedy(match roomier.find(|&threads| budget(threads) >= enough) {
        _ if !is_at_bound => {
            "the launch bound is not what limits it: look for a waves-per-EU request, such as a second \
             argument of `__launch_bounds__`, for calls, or for -O0"
                .into()
        }
        Some(threads) => format!(
            "if its blocks have at most {threads} threads, `__launch_bounds__({threads})` gives it {} \
             VGPRs",
            budget(threads)
        ),
        None => "no launch bound gives it more: keep fewer values live, with smaller tiles or less \
             unrolling"
            .into(),
    })
}
