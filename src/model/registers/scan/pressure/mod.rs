//! How many registers a function holds at once, from the liveness of a sketch of its machine code.
//!
//! Upstream: `GCNRegPressure`, before and after `GCNSchedStrategy`.

mod code;
mod files;
mod live;
mod memory;
mod parts;
mod peaks;
mod schedule;
mod select;

use peaks::Walk;

use super::MASK;
use crate::ir::facts::Reader;
use crate::ir::facts::flow::Flow;
use crate::ir::llvm::ir::Value;
use crate::model::inputs::Pressure;
use crate::target::Codegen;

/// What instruction selection depends on.
struct Machine {
    has_scalar_floats: bool,
    global_offset_bits: u32,
    mask_words: u32,
}

/// `promoted` are the allocas that become vectors. A block that holds more than `crowded` VGPRs is scheduled.
///
/// `None` if the function is too large to follow.
pub fn measure<'m>(
    reader: &Reader<'m>,
    function: Value<'m>,
    promoted: &[Value<'m>],
    crowded: u32,
    codegen: &Codegen,
) -> Option<Pressure> {
    let (hardware, flow) = (codegen.hardware(), Flow::of(function));
    let machine = Machine {
        has_scalar_floats: hardware.has_scalar_floats,
        global_offset_bits: hardware.global_offset_bits,
        mask_words: codegen.wave_size.value / u32::BITS,
    };
    let code = select::select(&reader.layout, function, &flow, promoted, &machine)?;
    let needed = code.needed_registers();
    let ends = live::at_block_ends(&code, &flow, &needed)?;

    let (mut pressure, mut walk) = (Pressure::default(), Walk::new(&code));
    for ((block, end), masks) in code.blocks.iter().zip(&ends).zip(open_masks(&flow)) {
        let steps: Vec<_> =
            code.steps[block.steps.clone()].iter().filter(|step| step.is_needed(&needed)).collect();
        let written = walk.backwards(steps.iter().rev().copied(), end);
        let scheduled = if written.vector > crowded {
            walk.backwards(schedule::backwards(&code, &steps, end).into_iter(), end)
                .vector
                .min(written.vector)
        } else {
            written.vector
        };
        if written.vector > pressure.as_written.max(crowded) {
            let from_peak = steps.iter().rev().skip(written.steps_after);
            let placed =
                from_peak.take(NEAR).find_map(|step| Some((step.source, reader.location_of(step.source)?)));
            pressure.inlined = placed.as_ref().and_then(|&(source, _)| reader.inlined_function(source));
            pressure.location = placed.map(|(_, location)| location);
        }
        pressure.as_written = pressure.as_written.max(written.vector);
        pressure.rescheduled = pressure.rescheduled.max(scheduled);
        pressure.across_blocks = pressure.across_blocks.max(written.vector_at_end);
        pressure.across_calls = pressure.across_calls.max(written.vector_across_calls);
        pressure.scalar = pressure.scalar.max(written.scalar_at_end + MASK * masks);
    }
    Some(pressure)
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
