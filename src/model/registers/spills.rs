//! From a function's pressure to the vector registers that it takes, and those that spill.
//!
//! Upstream: none. It stands in for `RAGreedy`, with constants that are fitted to it.

use super::allocation::Allocation;
use super::convention::{FREE_AGPRS, MOST_VGPRS, saved_vgprs_below};
use crate::model::empirical::*;
use crate::model::inputs::Pressure;
use crate::program::SpillRisk;
use crate::target::Agprs;

/// A number of 32-bit registers.
#[derive(Debug, Clone, Copy, Default)]
pub struct Words {
    pub least: u32,
    pub likely: u32,
    pub most: u32,
}

impl Words {
    fn beyond(self, room: u32) -> Self {
        let [least, likely, most] =
            [self.least, self.likely, self.most].map(|words| words.saturating_sub(room));
        Self { least, likely, most }
    }

    pub fn max(self, other: Self) -> Self {
        Self {
            least: self.least.max(other.least),
            likely: self.likely.max(other.likely),
            most: self.most.max(other.most),
        }
    }

    pub fn risk(self) -> SpillRisk {
        match (self.likely, self.most) {
            (1.., _) => SpillRisk::Likely,
            (0, 1..) => SpillRisk::Possible,
            (0, 0) => SpillRisk::None,
        }
    }
}

/// The registers and spill slots that its values take together.
pub fn demand(pressure: &Pressure) -> Words {
    let Pressure { as_written, rescheduled, scalar, .. } = *pressure;
    let scheduled = as_written.min(percent(rescheduled, SCHEDULER_SHORTFALL));
    Words {
        least: percent(rescheduled, LEAST_DEMAND),
        likely: percent(scheduled, LIKELY_DEMAND) + WORKING_VGPRS,
        most: percent(as_written, CROWDED_DEMAND) + CROWDED_VGPRS + scalar / 4,
    }
}

/// `None` if its pressure is not known.
pub fn spilled(allocation: &Allocation<'_>) -> Option<Words> {
    let pressure = allocation.scan.registers.pressure.as_ref()?;
    let (demand, budget) = (demand(pressure), allocation.subtarget().vector_registers());
    let mut words = demand.beyond(budget);
    // Once anything spills, splitting and tuples waste registers, so the worst case jumps.
    if words.most > 0 {
        words.most = (percent(pressure.as_written, WORST_DEMAND) + 2 * pressure.scalar + CROWDED_VGPRS)
            .saturating_sub(budget);
        words.likely += percent(words.likely.min(pressure.across_blocks), SPILL_WASTE);
    }
    let words = words.max(around_calls(allocation, pressure, budget));
    Some(Words { most: words.most.max(words.likely), ..words })
}

/// The callee-saved registers that a function uses, and so saves, because the free ones have run out.
pub fn saved_for_room(allocation: &Allocation<'_>) -> Words {
    let Some(pressure) = &allocation.scan.registers.pressure else { return Words::default() };
    let budget = allocation.subtarget().vector_registers();
    let free = free_registers(allocation);
    let Words { likely, most, .. } = demand(pressure).beyond(free);
    let saved = budget.saturating_sub(free);
    Words { least: 0, likely: likely.min(saved), most: most.min(saved) }
}

/// Those within its budget that a function need not save.
fn free_registers(allocation: &Allocation<'_>) -> u32 {
    let (agprs, budget) = (allocation.codegen.hardware().agprs, allocation.subtarget().vector_registers());
    let vgprs = if agprs == Agprs::Separate { budget / 2 } else { budget.min(MOST_VGPRS) };
    vgprs - saved_vgprs_below(vgprs) + (budget - vgprs).min(FREE_AGPRS)
}

/// The values that outlive a call, and find no register that the callee leaves alone.
fn around_calls(allocation: &Allocation<'_>, pressure: &Pressure, budget: u32) -> Words {
    let held = pressure.across_calls;
    let beside = |taken: Option<u32>| match taken {
        Some(taken) => held.saturating_sub(budget.saturating_sub(taken)),
        None => held.saturating_sub(budget.saturating_sub(free_registers(allocation))),
    };
    let most_of = |words: &dyn Fn(Option<Words>) -> u32| {
        allocation.callees.iter().map(|callee| words(callee.demand)).max()
    };
    let likely = most_of(&|demand| beside(demand.map(|demand| demand.likely))).unwrap_or(0);
    let most = most_of(&|demand| beside(demand.map(|demand| demand.most))).unwrap_or(0);
    Words { least: 0, likely, most: if most > 0 { 2 * most + CROWDED_VGPRS } else { 0 } }
}

fn percent(words: u32, percentage: u32) -> u32 {
    (u64::from(words) * u64::from(percentage) / 100) as u32
}
