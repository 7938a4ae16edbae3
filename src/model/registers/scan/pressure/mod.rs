//! How many registers a function holds at once, from the liveness of a sketch of its machine code.
//!
//! Upstream: `GCNRegPressure`, before and after `GCNSchedStrategy`.

mod code;
mod expansion;
mod files;
mod hoisting;
mod live;
mod machine;
mod memory;
mod operands;
mod parts;
mod peaks;
mod schedule;
mod select;
mod sinking;

use code::{Code, Effect, Step};
use machine::Machine;
use peaks::Walk;

use crate::ir::facts::Reader;
use crate::ir::facts::flow::Flow;
use crate::ir::llvm::ir::Value;
use crate::model::inputs::Pressure;
use crate::model::registers::convention::MASK;
use crate::model::subtarget::Subtarget;
use crate::target::address_space::LDS;

/// `promoted` are the allocas that become vectors. A block that holds more than `near_budget` VGPRs is scheduled.
///
/// `None` if the function is too large to follow.
pub fn measure<'m>(
    reader: &Reader<'m>,
    function: Value<'m>,
    promoted: &[Value<'m>],
    near_budget: u32,
    subtarget: &Subtarget<'_>,
) -> Option<Pressure> {
    let flow = Flow::of(function);
    let code = select::select(&reader.layout, function, &flow, promoted, &Machine::of(subtarget))?;
    let needed = code.needed_registers();
    let ends = live::at_block_ends(&code, &flow, &needed)?;

    let mut pressure = Pressure { added_by_sinking: sinking::most_left_behind(&code), ..Pressure::default() };
    let mut walk = Walk::new(&code);
    for ((block, end), masks) in code.blocks.iter().zip(&ends).zip(open_masks(&flow)) {
        let steps: Vec<_> =
            code.steps[block.steps.clone()].iter().filter(|step| step.is_needed(&needed)).collect();
        let written = walk.backwards(steps.iter().rev().copied(), end);
        let hoisted = block.hoisted;
        let as_written = written.vector + hoisted.kept;
        let mut scheduled = as_written;
        if as_written > near_budget.max(pressure.rescheduled) {
            let order = schedule::backwards(&code, &steps, end);
            scheduled = scheduled.min(walk.backwards(order.into_iter(), end).vector + hoisted.kept);
        }
        if as_written > pressure.as_written.max(near_budget) {
            let from_peak = steps.iter().rev().skip(written.steps_after);
            let placed =
                from_peak.take(NEAR).find_map(|step| Some((step.source, reader.location_of(step.source)?)));
            pressure.inlined = placed.as_ref().and_then(|&(source, _)| reader.inlined_function(source));
            pressure.location = placed.map(|(_, location)| location);
        }
        pressure.as_written = pressure.as_written.max(as_written);
        pressure.rescheduled = pressure.rescheduled.max(scheduled);
        pressure.with_optional = pressure.with_optional.max(as_written + hoisted.optional);
        let loads = steps.iter().copied().filter(|step| matches!(step.effect, Effect::Load(_)));
        let early = as_written + hoisted.optional + vector_results(&code, &needed, loads.clone());
        pressure.with_early_loads = pressure.with_early_loads.max(early);
        let broadcasts = loads.filter(|step| is_broadcast(&code, step));
        pressure.broadcast_loads = pressure.broadcast_loads.max(vector_results(&code, &needed, broadcasts));
        let handed_on = block.handed_on.iter().filter(|&&(value, phi)| code.is_vector(phi) && value != phi);
        pressure.handed_on = pressure.handed_on.max(handed_on.count() as u32);
        pressure.across_blocks = pressure.across_blocks.max(written.vector_at_end);
        pressure.hoisted = pressure.hoisted.max(hoisted.kept);
        pressure.scalar = pressure.scalar.max(written.scalar_at_end + MASK * masks);
        pressure.scalar_constants = pressure.scalar_constants.max(hoisted.scalar);
        if let Some(across_calls) = written.vector_across_calls {
            pressure.across_calls = pressure.across_calls.max(across_calls + hoisted.kept);
            pressure.tuples_across_calls = pressure.tuples_across_calls.max(written.tuples_across_calls);
            pressure.hoisted_across_calls =
                pressure.hoisted_across_calls.max(hoisted.kept + hoisted.optional);
        }
    }
    Some(pressure)
}

/// Whether a load reads LDS at an address that all lanes share.
fn is_broadcast(code: &Code<'_>, load: &Step<'_>) -> bool {
    let space = load.source.operand(0).and_then(|pointer| pointer.ty().address_space());
    space == Some(LDS) && !code.reads(load).iter().any(|&read| code.is_vector(read))
}

/// How many vector registers `steps` write for later use.
fn vector_results<'a, 'm: 'a>(
    code: &Code<'m>,
    needed: &[bool],
    steps: impl Iterator<Item = &'a Step<'m>>,
) -> u32 {
    let written = steps.flat_map(|step| step.writes.clone());
    written.filter(|&register| needed[register as usize] && code.is_vector(register)).count() as u32
}

/// Limit: how many steps before the peak are asked for a source line.
const NEAR: usize = 64;

/// For each block, how many branches on the way to it have not met up again. Each keeps a mask until then.
fn open_masks(flow: &Flow<'_>) -> Vec<u32> {
    /// Limit: deeper nesting adds nothing that matters.
    const MOST: usize = 32;
    // A branch is taken to meet up at the last of its targets.
    let mut open: Vec<Vec<usize>> = vec![Vec::new(); flow.blocks.len()];
    for (block, targets) in flow.successors.iter().enumerate() {
        let mut ends = open[block].clone();
        let levels = targets.len().checked_ilog2().unwrap_or(0) as usize;
        ends.extend(std::iter::repeat_n(targets.iter().copied().max().unwrap_or(block), levels));
        for &target in targets.iter().filter(|&&target| target > block) {
            let remaining: Vec<usize> = ends.iter().copied().filter(|&end| end > target).take(MOST).collect();
            if remaining.len() > open[target].len() {
                open[target] = remaining;
            }
        }
    }
    open.iter().map(|ends| ends.len() as u32).collect()
}
