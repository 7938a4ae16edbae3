//! From a function's pressure to the vector registers that it takes, and those that spill.
//!
//! Upstream: none. It stands in for `RAGreedy`, with constants that are fitted to it.

use super::allocation::Allocation;
use super::convention::{FREE_AGPRS, saved_vgprs_below};
use super::words::Words;
use crate::model::empirical::*;
use crate::model::inputs::Pressure;
use crate::target::Agprs;

/// The registers and spill slots that its values take together, when it tries to take few.
fn demand(pressure: &Pressure) -> Words {
    let scheduled = pressure.as_written.min(percent(pressure.rescheduled, SCHEDULER_SHORTFALL));
    let loads = (pressure.with_early_loads - pressure.with_optional).min(scheduled);
    let early = percent(loads, EARLY_LOADS_IN_NEED).max(percent(pressure.broadcast_loads, EARLY_BROADCASTS));
    let with_broadcasts = pressure.as_written + percent(pressure.broadcast_loads, MOST_EARLY_BROADCASTS);
    // A phi that cannot be coalesced holds its old value and its new one at once.
    let with_copies = pressure.as_written + pressure.handed_on.min(pressure.across_blocks);
    Words {
        least: percent(pressure.rescheduled, LEAST_DEMAND),
        likely: percent(scheduled, LIKELY_DEMAND) + early + WORKING_VGPRS,
        most: percent(pressure.as_written, SAFE_DEMAND).max(with_broadcasts).max(with_copies)
            + percent(pressure.scalar, SCALARS_MOVED)
            + SPARE_VGPRS,
    }
}

/// `None` if its pressure is not known.
pub fn spilled(allocation: &Allocation<'_>) -> Option<Words> {
    let pressure = allocation.scan.registers.pressure.as_ref()?;
    let budget = allocation.subtarget().vector_registers();
    let mut words = demand(pressure).beyond(budget);
    // Once anything spills, splitting and tuples waste registers, so the worst case jumps.
    if words.most > 0 {
        let worst = percent(pressure.as_written, WORST_DEMAND) + percent(pressure.scalar, WORST_SPILLS);
        words.most = words.most.max((worst + SPARE_VGPRS).saturating_sub(budget));
        words.likely += percent(words.likely.min(pressure.across_blocks), SPILL_WASTE);
    }
    let words = words.max(around_calls(allocation, pressure, budget));
    Some(Words { most: words.most.max(words.likely), ..words })
}

/// The registers that it and its known callees change, where there is room for all.
///
/// Neither the scheduler nor `MachineLICM` knows that a callee-saved register costs more than a free one.
fn used(allocation: &Allocation<'_>) -> Words {
    let budget = allocation.subtarget().vector_registers();
    let Some(pressure) = &allocation.scan.registers.pressure else {
        return Words { least: 0, likely: 0, most: budget };
    };
    let needed = demand(pressure);
    let optional = pressure.with_optional - pressure.as_written;
    let loads = pressure.with_early_loads - pressure.with_optional;
    // A scalar constant can end up as the low half of a pair of vector registers.
    let constants = 2 * pressure.scalar_constants;
    let mut used = Words {
        least: 0,
        likely: needed.likely + optional + percent(loads.min(budget), EARLY_LOADS_WITH_ROOM),
        most: needed.most.max(pressure.with_early_loads + constants + SPARE_VGPRS),
    };
    for (call, callee) in allocation.function.calls.iter().zip(&allocation.callees) {
        if let Some(changed) = callee.changed {
            let held = if call.is_tail { Words::default() } else { held_across_calls(pressure) };
            used = used.max(changed.plus(held));
        }
    }
    used
}

/// The callee-saved registers that a function uses, and so saves, because the free ones have run out.
pub fn saved_for_room(allocation: &Allocation<'_>) -> Words {
    let files = RegisterFiles::of(allocation);
    let used = used(allocation);
    // It may keep clear of AGPRs, and may overshoot the budget that it tries to fill.
    let beyond_free = used.most.saturating_sub(files.vgprs - files.preserved_vgprs);
    let most = percent(beyond_free, WORST_SAVES).min(files.preserved() + SPARE_VGPRS);
    Words { least: 0, likely: used.likely.saturating_sub(files.free()).min(files.preserved()), most }
}

/// How many vector registers a call to it changes, if that is known.
pub fn changed_by_call(allocation: &Allocation<'_>) -> Option<Words> {
    if allocation.callees.iter().any(|callee| callee.changed.is_none()) && !allocation.saves_nothing {
        return None;
    }
    let files = RegisterFiles::of(allocation);
    Some(used(allocation).at_most(if allocation.saves_nothing {
        files.vgprs + files.agprs
    } else {
        files.free()
    }))
}

/// The vector registers within a function's budget, and those of them that a callee must preserve.
struct RegisterFiles {
    vgprs: u32,
    agprs: u32,
    preserved_vgprs: u32,
    preserved_agprs: u32,
}

impl RegisterFiles {
    fn of(allocation: &Allocation<'_>) -> Self {
        let subtarget = allocation.subtarget();
        let agprs = subtarget.allocatable_agprs();
        let vgprs = subtarget.vector_registers() - agprs;
        let is_unified = subtarget.hardware.agprs == Agprs::Unified;
        let preserved_agprs = if is_unified { agprs.saturating_sub(FREE_AGPRS) } else { 0 };
        Self { vgprs, agprs, preserved_vgprs: saved_vgprs_below(vgprs), preserved_agprs }
    }

    fn preserved(&self) -> u32 {
        self.preserved_vgprs + self.preserved_agprs
    }

    fn free(&self) -> u32 {
        self.vgprs + self.agprs - self.preserved()
    }
}

fn held_across_calls(pressure: &Pressure) -> Words {
    let held = pressure.across_calls;
    Words { least: 0, likely: held, most: percent(held, SAFE_DEMAND) + WORKING_VGPRS }
}

/// The values that outlive a call, and find no register that the callee leaves alone.
fn around_calls(allocation: &Allocation<'_>, pressure: &Pressure, budget: u32) -> Words {
    let preserved = RegisterFiles::of(allocation).preserved();
    let held = held_across_calls(pressure);
    let tuples = Words { least: 0, likely: pressure.tuples_across_calls, most: pressure.tuples_across_calls };
    let mut words = Words::default();
    for callee in allocation.returning_calls().map(|call| call.callee) {
        if let Some(changed) = callee.changed {
            words = words.max(changed.at_most(budget).plus(held).beyond(budget));
        }
        if callee.free.is_none() {
            words = words.max(held.beyond(preserved)).max(tuples);
        }
    }
    if words.most > 0 {
        words.most = percent(words.most, WORST_SPILLS) + SPARE_VGPRS;
    }
    words
}
