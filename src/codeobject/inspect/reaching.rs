//! Follows a register or a stack slot back to the instructions that may have written it last.

use std::cell::Cell;
use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::codeobject::cfg::{Cfg, Placed};
use crate::codeobject::instruction::Address;

/// How many blocks all the searches in one function may visit together.
const MOST_STEPS: usize = 5_000_000;

/// A function's instructions, known by their positions in address order.
pub struct Search<'a> {
    pub instructions: Vec<&'a Placed>,
    /// The positions that each block spans.
    blocks: Vec<Range<usize>>,
    predecessors: Vec<Vec<usize>>,
    calls: Vec<usize>,
    steps_left: Cell<usize>,
}

#[derive(Default)]
pub struct Reached {
    pub writers: Vec<usize>,
    /// A call lies on the way from one of them.
    pub passes_call: bool,
}

impl<'a> Search<'a> {
    pub fn new(cfg: &'a Cfg) -> Self {
        let instructions = Vec::from_iter(cfg.instructions());
        let mut blocks: Vec<Range<usize>> = Vec::new();
        for block in &cfg.blocks {
            let start = blocks.last().map_or(0, |before| before.end);
            blocks.push(start..start + block.instructions.len());
        }
        let calls = (0..instructions.len()).filter(|&at| instructions[at].instruction.is_call()).collect();
        Self { instructions, blocks, predecessors: cfg.predecessors(), calls, steps_left: MOST_STEPS.into() }
    }

    pub fn position(&self, address: Address) -> usize {
        self.instructions.partition_point(|placed| placed.address < address)
    }

    pub fn block(&self, position: usize) -> usize {
        self.blocks.partition_point(|block| block.end <= position)
    }

    /// Those of `writers`, which are in order, from which some path leads to `reader` and passes no other.
    /// There are none once the function has had its share of work.
    pub fn back_from(&self, reader: usize, writers: &[usize]) -> Reached {
        let mut reached = Reached::default();
        let own = self.block(reader);
        let mut pending = vec![(own, self.blocks[own].start..reader)];
        let mut seen = FxHashSet::default();
        while let Some((block, span)) = pending.pop() {
            let Some(steps_left) = self.steps_left.get().checked_sub(1) else { return Reached::default() };
            self.steps_left.set(steps_left);
            let writer = last_within(writers, &span);
            reached.passes_call |= last_within(&self.calls, &span) > writer;
            reached.writers.extend(writer);
            if writer.is_none() {
                let unseen = self.predecessors[block].iter().filter(|&&from| seen.insert(from));
                pending.extend(unseen.map(|&from| (from, self.blocks[from].clone())));
            }
        }
        reached
    }
}

fn last_within(positions: &[usize], span: &Range<usize>) -> Option<usize> {
    let before_end = &positions[..positions.partition_point(|&position| position < span.end)];
    before_end.last().copied().filter(|position| span.contains(position))
}
