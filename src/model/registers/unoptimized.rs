//! What -O0 adds: a slot for every value that outlives a block or a call.
//!
//! Upstream: `RegAllocFast`, and `SIMachineFunctionInfo::allocateVGPRSpillToAGPR`.

use super::allocation::{Allocation, Saves};
use super::convention::{FREE_AGPRS, FREE_VGPRS, IMPLICIT_SGPRS};
use super::spills;
use crate::model::empirical::{
    SPARE_VGPRS, UNFORESEEN_UNOPTIMIZED_SPILLS, UNSPILLED_RESULT_WORDS, VGPR_MARGIN,
    WORST_UNOPTIMIZED_SPILLS, percent,
};
use crate::program::SpillRisk;
use crate::target::{Agprs, RESULT_REGISTERS, WORD};

pub fn with_fast_allocator(allocation: &Allocation<'_>, saves: Saves) -> Saves {
    let Allocation { function, scan, codegen, .. } = allocation;
    let demand = &scan.registers;
    let keeps_implicit_arguments =
        allocation.last_call_passing_id.is_some_and(|last| last > 0 || demand.has_branches);
    let sgprs =
        demand.cross_block_sgprs.saturating_add(if keeps_implicit_arguments { IMPLICIT_SGPRS } else { 0 });
    let spill_vgprs = sgprs.div_ceil(codegen.wave_size.value);

    let results = scan
        .sites
        .iter()
        .filter(|site| site.is_result_taken_apart && site.abi.result_registers <= RESULT_REGISTERS);
    let copied: u64 =
        results.map(|site| site.abi.result_registers.saturating_sub(UNSPILLED_RESULT_WORDS)).sum();
    let for_pressure = spills::spilled(allocation);
    let mut spilled = u64::from(demand.cross_block_vgprs) + u64::from(keeps_implicit_arguments) + copied;
    if codegen.release().spills_sgpr_spill_vgprs {
        spilled += u64::from(spill_vgprs);
    }
    let in_memory = spilled.saturating_sub(spare_agprs(allocation).into())
        + for_pressure.map_or(0, |words| words.likely.into());

    // Scalars may be kept in vector registers, and the allocator gives up registers that it still needs.
    let peak = demand.pressure.as_ref().map_or(0, |pressure| pressure.as_written);
    let unforeseen = u64::from(
        percent(demand.cross_block_sgprs.saturating_add(peak), UNFORESEEN_UNOPTIMIZED_SPILLS) + SPARE_VGPRS,
    );
    let most = for_pressure
        .map(|words| spilled * WORST_UNOPTIMIZED_SPILLS / 100 + unforeseen + u64::from(words.most));
    let saved_spill_vgprs = if function.is_kernel { 0 } else { spill_vgprs };
    let is_trivial = allocation.callees.is_empty()
        && !demand.has_branches
        && allocation.vgpr_upper_bound <= VGPR_MARGIN
        && allocation.fits(FREE_VGPRS);
    Saves {
        callee_saved_bytes: saves.callee_saved_bytes,
        sgpr_spill_vgpr_bytes: saves.sgpr_spill_vgpr_bytes + WORD * u64::from(saved_spill_vgprs),
        spills_sgprs: saves.spills_sgprs || saved_spill_vgprs > 0,
        spill_bytes: WORD * in_memory,
        least_bytes: 0,
        most_extra_bytes: most.map(|most| WORD * most.saturating_sub(in_memory)),
        spill_risk: if in_memory > 0 { SpillRisk::Likely } else { SpillRisk::Possible },
        is_certain: is_trivial && (saves.is_certain || function.is_kernel),
    }
}

/// Spills go to these before they go to memory.
fn spare_agprs(allocation: &Allocation<'_>) -> u32 {
    let clobbered = if allocation.loses_all_free_registers() { FREE_AGPRS } else { 0 };
    match allocation.subtarget().hardware.agprs {
        Agprs::None => 0,
        _ if allocation.function.is_kernel => {
            allocation.subtarget().allocatable_vgprs().saturating_sub(clobbered)
        }
        _ => FREE_AGPRS - clobbered,
    }
}
