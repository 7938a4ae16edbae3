//! What the shape of a function's control flow says about each block.

use super::blocks::{Block, Placed};
use super::instruction::Kind;
use crate::support::graph;

fn is_trap(placed: &Placed) -> bool {
    placed.instruction.kind == Kind::Trap
}

/// For each block, whether every way on from it ends in a trap or a call that does not return.
pub fn cold_blocks(blocks: &[Block]) -> Vec<bool> {
    let mut predecessors = vec![Vec::new(); blocks.len()];
    let (mut returning, mut failing) = (Vec::new(), Vec::new());
    for (index, block) in blocks.iter().enumerate() {
        let leaves = |last: &Placed| matches!(last.instruction.kind, Kind::Jump | Kind::End);
        if block.instructions.iter().any(is_trap) {
            failing.push(index);
        } else if !block.successors.is_empty() {
            block.successors.iter().for_each(|&successor| predecessors[successor].push(index));
        } else if block.instructions.last().is_some_and(leaves) {
            returning.push(index);
        } else {
            failing.push(index);
        }
    }
    let leading_to = |ends| graph::reached(blocks.len(), ends, |block| predecessors[block].iter().copied());
    leading_to(returning)
        .into_iter()
        .zip(leading_to(failing))
        .map(|(returns, fails)| fails && !returns)
        .collect()
}

pub fn in_loops(blocks: &[Block]) -> Vec<bool> {
    graph::on_cycles(blocks.len(), graph::edges(blocks.iter().map(|block| &block.successors)))
}
