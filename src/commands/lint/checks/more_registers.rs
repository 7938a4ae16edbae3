//! The remedy that the lints on spills share: what limits a kernel's registers, and how its language loosens that.

use crate::commands::lint::context::{Context, Subject};
use crate::commands::lint::draft::Draft;
use crate::explain::edit::Edit;
use crate::launch::vgpr_budget;
use crate::target::attribute::{REGISTER_CAP, WAVES_PER_EU};
use crate::target::{Language, MAX_BLOCK_SIZE};

/// `wanted` is how many registers the kernel's values would take. No figure in the remedy is promised to be enough.
pub fn with_remedy<'a>(draft: Draft, context: &Context<'a>, subject: &Subject<'a>, wanted: u32) -> Draft {
    let (reported, language) = (subject.reported, context.language(subject));
    let declared = reported.max_block_size.unwrap_or(MAX_BLOCK_SIZE).clamp(1, MAX_BLOCK_SIZE);
    let budget = |threads| vgpr_budget(reported, context.hardware, threads);
    let has = budget(declared);
    let function = context.graph(subject).map(|(stacks, id)| &stacks.program[id]);
    let stated = |name| function?.range_attribute(name).map(|(number, _)| number);
    let granule = context.hardware.vgpr_granule(reported.wave_size);
    let is_below_bound = reported.vgprs.is_some_and(|vgprs| vgprs.saturating_add(granule) <= has);

    let required = function
        .and_then(|function| function.work_group_sizes())
        .map_or(0, |(least, _)| least)
        .max(reported.min_block_size);
    let smallest = subject.kernel.launch.block_size.unwrap_or(0).max(required).max(reported.wave_size);
    let halves = std::iter::successors(Some(MAX_BLOCK_SIZE), |threads| Some(threads / 2));
    let roomier: Vec<u32> = halves
        .take_while(|&threads| threads >= smallest.max(1))
        .filter(|&threads| budget(threads) > has)
        .collect();
    let enough = wanted.min(roomier.last().map_or(0, |&threads| budget(threads)));
    let bound = roomier.into_iter().find(|&threads| budget(threads) >= enough);
    let written =
        bound.and_then(|threads| Some((threads, Edit::MaxBlockSize(threads).written_in(language)?)));

    let waves = stated(WAVES_PER_EU).filter(|&waves| waves > 0);
    let binding_waves =
        waves.filter(|&waves| context.hardware.vgprs_per_simd(reported.wave_size) / waves + granule <= has);
    let remedy = match (stated(REGISTER_CAP), binding_waves, written) {
        (Some(cap), ..) => format!("its `amdgpu_num_vgpr` of {cap} caps its registers: raise or remove that"),
        (_, Some(waves), _) => {
            let setting = Edit::WavesPerEu { waves, block: declared }.written_in(language);
            format!(
                "{} caps its registers, so that {waves} waves fit: ask for fewer",
                setting.unwrap_or("its waves-per-eu".into())
            )
        }
        _ if language == Language::Triton => {
            "use smaller block sizes, a larger `num_warps` or a smaller `waves_per_eu`".into()
        }
        _ if is_below_bound && subject.kernel.callee_vgpr_spills == Some(0) => {
            "the block size is not what limits it: look for a waves-per-EU request, for calls, or for -O0"
                .into()
        }
        (.., Some((threads, written))) => {
            format!(
                "if its blocks have at most {threads} threads, {written} allows it {} VGPRs",
                budget(threads)
            )
        }
        _ => {
            "keep fewer values live at once, as with less unrolling; `scratchlint why --pressure` shows where"
                .into()
        }
    };
    let note = reported.vgprs.map(|_| {
        format!(
            "it uses {} of the {has} that blocks of {declared} threads allow",
            reported.vector_registers()
        )
    });
    draft.notes(note).remedy(context.with_advise(subject, remedy))
}
