//! How many registers a function must hold at once, however it is scheduled.
//!
//! Upstream: an estimate of what `GCNRegPressure` tracks.
//!
//! Only values that the scheduler cannot move count: those that cross blocks or come from an
//! operation with side effects. Ranges follow the order of the text, which keeps this to one pass.

use rustc_hash::FxHashMap;

use super::MASK;
use crate::llvm::ir::{Layout, Opcode, Value};
use crate::model::inputs::RegisterDemand;
use crate::model::uniformity::UniformValues;
use crate::read::capped_words;
use crate::read::flow::Flow;

struct Range {
    block: usize,
    first: usize,
    last: usize,
    size: u32,
    is_scalar: bool,
    is_fixed: bool,
}

pub fn count<'m>(layout: &Layout<'m>, flow: &Flow<'m>, function: Value<'m>, registers: &mut RegisterDemand) {
    let mut uniform = UniformValues::default();
    let mut ranges: FxHashMap<Value<'m>, Range> = FxHashMap::default();
    let (mut position, mut starts) = (0, Vec::new());
    let parameters = function.parameters().map(|parameter| (0, parameter));
    let instructions = flow
        .blocks
        .iter()
        .enumerate()
        .flat_map(|(number, block)| block.instructions().map(move |step| (number, step)));
    for (block, value) in parameters.chain(instructions) {
        position += 1;
        starts.resize(block + 1, position);
        let is_phi = value.is(Opcode::Phi);
        // A phi takes each value at the end of the block that it comes from.
        let incoming = value
            .incoming()
            .filter_map(|(operand, from)| Some((operand, *starts.get(flow.number(from) + 1)?)));
        let direct = value.operands().filter(|_| !is_phi).map(|operand| (operand, position));
        for (operand, used_at) in incoming.chain(direct) {
            if let Some(range) = ranges.get_mut(&operand) {
                (range.last, range.is_fixed) =
                    (range.last.max(used_at), range.is_fixed || range.block != block);
            }
        }
        if !value.ty().is_void() && !value.is(Opcode::Alloca) {
            let is_mask = value.ty().integer_bits() == 1;
            let is_fixed = value.is_volatile() || is_phi || (value.is_call() && value.intrinsic().is_none());
            let is_scalar = (uniform.judge(value) && !value.is_volatile()) || is_mask;
            let size = if is_mask { MASK } else { capped_words(layout, value.ty()) };
            ranges.insert(value, Range { block, first: position, last: position, size, is_scalar, is_fixed });
        }
    }
    let mut changes = vec![[0_i64; 2]; position + 1];
    let mut hold = |first: usize, last: usize, size: u32, is_scalar: bool| {
        changes[first][usize::from(is_scalar)] += i64::from(size);
        changes[last][usize::from(is_scalar)] -= i64::from(size);
    };
    ranges
        .values()
        .filter(|range| range.is_fixed)
        .for_each(|range| hold(range.first, range.last, range.size, range.is_scalar));
    for (block, masks) in open_masks(flow).into_iter().enumerate() {
        hold(starts[block], starts.get(block + 1).copied().unwrap_or(position), MASK * masks, true);
    }
    let (mut held, mut most) = ([0; 2], [0; 2]);
    for change in changes {
        held = [held[0] + change[0], held[1] + change[1]];
        most = [most[0].max(held[0]), most[1].max(held[1])];
    }
    [registers.min_vgpr_pressure, registers.min_sgpr_pressure] = most.map(|count| count.clamp(0, 1 << 24) as u32);
}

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
