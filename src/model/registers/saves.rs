//! The registers that one function saves and spills.
//!
//! Upstream: `SIFrameLowering::determineCalleeSaves`, `determinePrologEpilogSGPRSaves`, and `RegAllocFast` for -O0.

use super::allocation::{Allocation, CalleeRegUsage, LiveAcrossCall, Saves};
use super::convention::{
    FRAME_LANES, FREE_SGPRS, FREE_VGPRS, IMPLICIT_SGPRS, STRIPE, SavedSet, is_saved_sgpr, lowest_free,
    saved_among,
};
use super::spills;
use crate::model::empirical::{
    CALLS_WITH_UNFORESEEN_SAVES, SGPR_MARGIN, UNFORESEEN_SAVES, VGPR_MARGIN, WORST_SAVES, percent,
};
use crate::program::{Call, Function, SpillRisk};
use crate::target::{Agprs, CfiSaves, STACK_ALIGN, WORD};

/// A kernel has no caller to save anything for.
pub fn of_kernel(allocation: &Allocation<'_>) -> Saves {
    if !allocation.codegen.optimizes() {
        return Saves::default();
    }
    let taken = allocation.left_by_callees().count_ones();
    let has_room = |call: LiveAcrossCall| call.vgprs + taken < STRIPE && allocation.fits(FREE_VGPRS + STRIPE);
    Saves {
        is_certain: allocation.fits(allocation.vgpr_upper_bound)
            && allocation.returning_calls().all(has_room),
        ..spills_of(allocation)
    }
}

fn spills_of(allocation: &Allocation<'_>) -> Saves {
    let Some(words) = spills::spilled(allocation) else {
        return Saves { spill_risk: SpillRisk::Possible, ..Saves::default() };
    };
    Saves {
        spill_bytes: WORD * u64::from(words.likely),
        least_bytes: WORD * u64::from(words.least),
        most_extra_bytes: Some(WORD * u64::from(words.most - words.likely)),
        spill_risk: words.risk(),
        ..Saves::default()
    }
}

/// Also what its callers will know of it.
pub fn of_function(allocation: &Allocation<'_>) -> (Saves, CalleeRegUsage) {
    let changed = callee_saved_vgprs_changed(allocation);
    let sgpr_lanes = sgpr_lanes(allocation);
    let spill_vgprs = sgpr_spill_vgprs(allocation, sgpr_lanes);
    let lane_operands = u32::from(saves_lane_operand(allocation));
    let is_certain = is_certain(allocation);

    // Where there are AGPRs to spare, saved registers go there and not to the stack.
    let has_spare_agprs =
        allocation.subtarget().hardware.agprs != Agprs::None && !allocation.loses_all_free_registers();
    let for_calls = if has_spare_agprs { 0 } else { changed.count_ones() };
    let for_room = spills::saved_for_room(allocation);
    let (saved, most_saved) = if allocation.saves_nothing {
        (0, 0)
    } else {
        (for_calls.max(for_room.likely), most_saved_for_calls(allocation, changed).max(for_room.most))
    };
    let spills = spills_of(allocation);
    let keeps_return_address = allocation.returning_calls().next().is_some()
        && allocation.codegen.release().always_saves_return_address;
    let unforeseen =
        most_saved.saturating_sub(saved) + if allocation.callees.is_empty() { 1 } else { UNFORESEEN_SAVES };
    let saves = Saves {
        callee_saved_bytes: WORD * u64::from(saved),
        sgpr_spill_vgpr_bytes: WORD * u64::from(spill_vgprs + lane_operands),
        spills_sgprs: sgpr_lanes + lane_operands > 0,
        least_bytes: spills.least_bytes + WORD * u64::from(keeps_return_address),
        most_extra_bytes: spills.most_extra_bytes.map(|extra| extra + WORD * u64::from(unforeseen)),
        is_certain,
        ..spills
    };

    let mut left_to_callers = if allocation.saves_nothing { changed } else { 0 };
    if allocation.loses_all_free_registers() {
        left_to_callers |= lowest_free(changed, spill_vgprs);
    }
    let usage = CalleeRegUsage {
        free: free_vgprs_changed(allocation),
        changed: spills::changed_by_call(allocation),
        saved: left_to_callers,
        return_address: loses_return_address(allocation),
        frame_pointer: has_frame_pointer(allocation.function) || loses_frame_pointer(allocation),
        is_certain,
    };
    (saves, usage)
}

/// How many values outlive a call depends on the schedule, and on the constants and addresses that are kept.
fn most_saved_for_calls(allocation: &Allocation<'_>, predicted: SavedSet) -> u32 {
    let calls = allocation.unknown_usage_calls().take(CALLS_WITH_UNFORESEEN_SAVES).count() as u32;
    let pressure = allocation.scan.registers.pressure.as_ref();
    let hoisted = match pressure {
        Some(pressure) if calls > 0 => pressure.hoisted_across_calls,
        _ => 0,
    };
    percent(predicted.count_ones(), WORST_SAVES) + hoisted + UNFORESEEN_SAVES * calls
}

/// Those that its assembly names, that its callees leave to it, and that hold its values across unknown calls.
fn callee_saved_vgprs_changed(allocation: &Allocation<'_>) -> SavedSet {
    let named = saved_among(&allocation.function.ir.named_registers.vgprs);
    let mut unavailable = named;
    for call in allocation.returning_calls().filter(|call| call.vgprs > 0) {
        unavailable |= call.callee.saved;
    }
    // The fast allocator keeps nothing in registers across a call.
    let outliving = if allocation.codegen.optimizes() {
        allocation.unknown_usage_calls().map(|call| call.vgprs).max().unwrap_or(0)
    } else {
        0
    };
    named | allocation.left_by_callees() | lowest_free(unavailable, outliving)
}

/// The most free VGPRs that it and its callees change. `None` is all of them.
fn free_vgprs_changed(allocation: &Allocation<'_>) -> Option<u32> {
    let mut by_callees = 0;
    for callee in &allocation.callees {
        by_callees = by_callees.max(callee.free?);
    }
    Some(allocation.vgpr_upper_bound.saturating_add(by_callees))
}

fn loses_return_address(allocation: &Allocation<'_>) -> bool {
    allocation.returning_calls().next().is_some()
        || allocation.callees.iter().any(|callee| callee.return_address)
}

fn loses_frame_pointer(allocation: &Allocation<'_>) -> bool {
    allocation.callees.iter().any(|callee| callee.frame_pointer)
}

fn named_callee_saved_sgprs(allocation: &Allocation<'_>) -> u32 {
    let is_striped = allocation.codegen.release().stripes_saved_sgprs;
    let named = &allocation.function.ir.named_registers.sgprs;
    named.iter().filter(|&&number| is_saved_sgpr(number, is_striped)).count() as u32
}

/// The scalar registers that it keeps in lanes of VGPRs.
fn sgpr_lanes(allocation: &Allocation<'_>) -> u32 {
    let Allocation { function, scan, codegen, .. } = allocation;
    // The count is rough, so it decides only whether one register's worth of lanes is needed.
    let runs_out_of_sgprs =
        scan.registers.pressure.as_ref().is_none_or(|pressure| pressure.scalar + SGPR_MARGIN > FREE_SGPRS);
    let outliving = allocation.unknown_usage_calls().map(|call| call.sgprs).max().unwrap_or(0);
    let callee_saved = if allocation.saves_nothing {
        0
    } else {
        // With no frame pointer of its own, s33 is a callee-saved register like any other.
        let saves_s33 = loses_frame_pointer(allocation)
            && !has_frame_pointer(function)
            && allocation.returning_calls().next().is_none();
        named_callee_saved_sgprs(allocation) + outliving.max(runs_out_of_sgprs.into()) + u32::from(saves_s33)
    };

    let has_no_spare_sgprs = allocation.loses_all_free_registers();
    let keeps_return_address = loses_return_address(allocation)
        && (codegen.release().always_saves_return_address || has_no_spare_sgprs || !codegen.optimizes());
    if keeps_return_address {
        callee_saved + FRAME_LANES
    } else {
        // Even a tail call leaves no scalar register to park the caller's frame pointer in.
        callee_saved + u32::from(has_no_spare_sgprs && has_frame_pointer(function))
    }
}

fn has_frame_pointer(function: &Function) -> bool {
    let is_realigned = function.frame_objects().any(|object| object.align > STACK_ALIGN)
        && function.attribute("no-realign-stack").is_none();
    function.attribute("frame-pointer") == Some("all")
        || function.ir.forced_align.is_some()
        || function.has_dynamic_alloca()
        || is_realigned
}

/// The VGPRs that those lanes take.
fn sgpr_spill_vgprs(allocation: &Allocation<'_>, sgpr_lanes: u32) -> u32 {
    let codegen = allocation.codegen;
    let for_frame_pointer = codegen.release().frame_pointer_has_own_spill_vgpr
        && allocation.unknown_usage_calls().next().is_some();
    (sgpr_lanes + exec_lanes(allocation)).div_ceil(codegen.wave_size.value)
        + u32::from(for_frame_pointer)
        + u32::from(
            codegen.optimizes()
                && codegen.release().spills_sgpr_spill_vgprs
                && spills_tail_callee(allocation),
        )
}

/// A tail call takes its target from a register that calls do not preserve. If an earlier call has computed that
/// address, it is spilled in between, and such spills have a VGPR of their own.
fn spills_tail_callee(allocation: &Allocation<'_>) -> bool {
    let calls = &allocation.function.calls;
    let Some(last) = calls.iter().rposition(|call| call.is_tail) else { return false };
    let is_same =
        |call: &Call| !call.is_tail && call.direct_callee().is_some() && call.callee == calls[last].callee;
    let first = calls[..last].iter().position(is_same);
    first.is_some_and(|first| allocation.callees[first..last].iter().any(|callee| callee.free.is_none()))
}

/// The lanes that keep a copy of EXEC for a debugger.
fn exec_lanes(allocation: &Allocation<'_>) -> u32 {
    let codegen = allocation.codegen;
    let is_in_lanes = match codegen.release().cfi_saves {
        CfiSaves::NoOption => false,
        CfiSaves::Lanes => true,
        CfiSaves::SpareSgprs => allocation.loses_all_free_registers(),
    };
    if codegen.spills_cfi_saved_regs && is_in_lanes { codegen.wave_size.value / u32::BITS } else { 0 }
}

fn saves_lane_operand(allocation: &Allocation<'_>) -> bool {
    let facts = &allocation.function.ir;
    allocation.codegen.release().saves_lane_operands
        && (facts.calls_intrinsic("llvm.amdgcn.readlane") || facts.calls_intrinsic("llvm.amdgcn.writelane"))
}

fn is_certain(allocation: &Allocation<'_>) -> bool {
    stays_in_free_registers(allocation)
        && allocation.fits(FREE_VGPRS)
        && allocation.returning_calls().all(|call| needs_no_saved_register(&call))
        && allocation.left_by_callees() == 0
        && !saves_lane_operand(allocation)
        && !loses_frame_pointer(allocation)
        && (!loses_return_address(allocation) || allocation.codegen.release().always_saves_return_address)
}

fn stays_in_free_registers(allocation: &Allocation<'_>) -> bool {
    let named = &allocation.function.ir.named_registers;
    allocation.vgpr_upper_bound.saturating_add(VGPR_MARGIN) <= FREE_VGPRS
        && allocation.scan.registers.sgpr_upper_bound.saturating_add(IMPLICIT_SGPRS + SGPR_MARGIN)
            <= FREE_SGPRS
        && named.sgprs.iter().all(|&number| number < FREE_SGPRS)
        && named.agprs.is_empty()
}

fn needs_no_saved_register(call: &LiveAcrossCall) -> bool {
    match call.callee.free {
        Some(changed) => {
            changed.saturating_add(VGPR_MARGIN) <= FREE_VGPRS
                && call.vgprs <= 1
                && call.sgprs <= IMPLICIT_SGPRS
        }
        None => call.vgprs == 0 && call.sgprs == 0 && !call.may_share_values,
    }
}
