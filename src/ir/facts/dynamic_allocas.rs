//! What a function does while a dynamic alloca is on the stack.

use rustc_hash::FxHashSet;

use super::flow::Flow;
use crate::ir::llvm::ir::Value;
use crate::support::graph;

/// The instructions that can run while one of `allocas` is allocated.
pub fn above<'m>(flow: &Flow<'m>, allocas: &FxHashSet<Value<'m>>) -> FxHashSet<Value<'m>> {
    // With several, a restore may free only the inner one.
    let frees = |step: Value<'m>| allocas.len() == 1 && restores_stack(step);
    let after =
        |is_allocated: bool, step: Value<'m>| allocas.contains(&step) || (is_allocated && !frees(step));
    let passes_on = |block: usize, on_entry: bool| {
        let is_allocated = flow.blocks[block].instructions().fold(on_entry, after);
        flow.successors[block].iter().copied().filter(move |_| is_allocated)
    };
    let starts = (0..flow.blocks.len()).flat_map(|block| passes_on(block, false));
    let on_entry = graph::reached(flow.blocks.len(), Vec::from_iter(starts), |block| passes_on(block, true));
    let mut above = FxHashSet::default();
    for (block, mut is_allocated) in flow.blocks.iter().zip(on_entry) {
        for step in block.instructions() {
            if is_allocated {
                above.insert(step);
            }
            is_allocated = after(is_allocated, step);
        }
    }
    above
}

/// Whether any loop gives stack back.
pub fn are_freed_in_loops(flow: &Flow<'_>) -> bool {
    let mut looping = (0..flow.blocks.len()).filter(|&block| flow.loop_depth(block) > 0);
    looping.any(|block| flow.blocks[block].instructions().any(restores_stack))
}

fn restores_stack(instruction: Value<'_>) -> bool {
    instruction.is_intrinsic_among(&["stackrestore"])
}
