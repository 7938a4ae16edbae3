//! What IR shows of a function's demand for registers.
//!
//! Upstream: none. It stands in for instruction selection and `LiveIntervals`.

mod counted;
mod kept_constants;
mod liveness;
mod pressure;
mod upper_bound;

pub use pressure::measure as measure_pressure;

use crate::ir::facts::{MOST_WORDS, Reading};
use crate::ir::llvm::ir::Layout;
use crate::model::inputs::{CallSite, RegisterDemand};
use crate::target::Codegen;

/// Also sets what outlives each of the function's call `sites`.
pub fn scan<'m>(
    layout: &Layout<'m>,
    reading: &Reading<'m>,
    sites: &mut [CallSite],
    codegen: &Codegen,
) -> RegisterDemand {
    let Reading { function, value, flow, calls, .. } = reading;
    let mut demand = RegisterDemand { has_branches: flow.blocks.len() > 1, ..RegisterDemand::default() };
    upper_bound::count(layout, *value, &mut demand);
    demand.uncounted = counted::first_uncounted(layout, *value);
    // A kernel saves nothing for a caller. What outlives its calls only serves to prove that it spills nothing,
    // and past the size of the register file there is no such proof.
    let exceeds_register_ceiling = function.is_kernel && demand.vgpr_upper_bound >= MOST_WORDS;
    if !codegen.optimizes() || !(calls.is_empty() || exceeds_register_ceiling) {
        liveness::count(layout, reading, sites, &mut demand);
    }
    demand
}

/// Counts again the values that outlive a block or a call, after passes that keep the calls.
pub fn count_lasting_values<'m>(layout: &Layout<'m>, reading: &Reading<'m>, demand: &mut RegisterDemand) {
    let mut counted = RegisterDemand::default();
    liveness::count(layout, reading, &mut vec![CallSite::default(); reading.calls.len()], &mut counted);
    demand.cross_block_vgprs = counted.cross_block_vgprs;
    demand.cross_block_sgprs = demand.cross_block_sgprs.max(counted.cross_block_sgprs);
}
