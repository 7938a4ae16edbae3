//! The registers that are live at the end of each block.
//!
//! Upstream: `LiveVariables`. As there, each use is followed back to its definition, which takes no iteration.

use super::code::{Code, Register};
use crate::ir::facts::flow::Flow;

/// Limit: entries in all the sets together, for each step. It keeps the work linear.
const ENTRIES_PER_STEP: usize = 200;
/// Limit: what a function may have beyond that.
const SPARE_ENTRIES: usize = 1 << 20;

/// By block. `None` if there are too many.
pub fn at_block_ends(code: &Code<'_>, flow: &Flow<'_>, needed: &[bool]) -> Option<Vec<Vec<Register>>> {
    // A register, and a block at whose end it is wanted or in which it is read.
    let mut wants: Vec<(Register, usize, bool)> = Vec::new();
    for (number, block) in code.blocks.iter().enumerate() {
        let steps = code.steps[block.steps.clone()].iter().filter(|step| step.is_needed(needed));
        let foreign = steps
            .flat_map(|step| code.reads(step))
            .filter(|&&read| code.homes[read as usize] != number as u32);
        wants.extend(foreign.map(|&read| (read, number, false)));
        let handed_on = block.handed_on.iter().filter(|&&(_, phi)| needed[phi as usize]);
        wants.extend(handed_on.map(|&(value, _)| (value, number, true)));
    }
    wants.sort_unstable();
    wants.dedup();

    let mut live: Vec<Vec<Register>> = vec![Vec::new(); code.blocks.len()];
    let mut entries_left = SPARE_ENTRIES + ENTRIES_PER_STEP * code.steps.len();
    let mut pending = Vec::new();
    for (register, block, is_at_end) in wants {
        if is_at_end {
            pending.push(block);
        } else {
            pending.extend(&flow.predecessors[block]);
        }
        while let Some(block) = pending.pop() {
            entries_left = entries_left.checked_sub(1)?;
            // Registers come in order, so one that a set has is its last.
            if live[block].last() != Some(&register) {
                live[block].push(register);
                if code.homes[register as usize] != block as u32 {
                    pending.extend(&flow.predecessors[block]);
                }
            }
        }
    }
    Some(live)
}
