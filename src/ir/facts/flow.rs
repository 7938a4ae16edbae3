//! A function's control flow graph, by block number. Block 0 is the entry.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use crate::ir::llvm::ir::{Block, Opcode, Value};
use crate::support::graph;

/// Loops nested deeper than this count as this deep.
const DEEPEST_LOOP: u32 = 8;

pub struct Flow<'m> {
    pub blocks: Vec<Block<'m>>,
    numbers: FxHashMap<Block<'m>, usize>,
    pub successors: Vec<Vec<usize>>,
    pub predecessors: Vec<Vec<usize>>,
    loop_depths: OnceCell<Vec<u32>>,
    returning: OnceCell<Vec<bool>>,
    order: OnceCell<Order>,
    post_dominators: OnceCell<Vec<Option<usize>>>,
}

/// The blocks that can run, each before its successors except along a loop's way back.
struct Order {
    blocks: Vec<usize>,
    /// By block. A dead one comes after all others.
    ranks: Vec<usize>,
}

impl<'m> Flow<'m> {
    pub fn of(function: Value<'m>) -> Self {
        let blocks: Vec<_> = function.blocks().collect();
        let numbers: FxHashMap<_, _> = blocks.iter().copied().zip(0..).collect();
        let successors: Vec<Vec<usize>> = blocks
            .iter()
            .map(|block| block.successors().filter_map(|next| numbers.get(&next).copied()).collect())
            .collect();
        let predecessors =
            graph::successors(blocks.len(), graph::edges(&successors).map(|(from, to)| (to, from)));
        Self {
            blocks,
            numbers,
            successors,
            predecessors,
            loop_depths: OnceCell::new(),
            returning: OnceCell::new(),
            order: OnceCell::new(),
            post_dominators: OnceCell::new(),
        }
    }

    pub fn number(&self, block: Block<'m>) -> usize {
        self.numbers.get(&block).copied().unwrap_or(0)
    }

    pub fn block_of(&self, instruction: Value<'m>) -> usize {
        instruction.block().map_or(0, |block| self.number(block))
    }

    pub fn has_dead_blocks(&self) -> bool {
        !self.blocks.is_empty() && reach(&self.successors, vec![0], |_| true).contains(&false)
    }

    fn order(&self) -> &Order {
        self.order.get_or_init(|| {
            let blocks = graph::reverse_postorder(&self.successors, 0);
            let mut ranks = vec![usize::MAX; self.blocks.len()];
            blocks.iter().enumerate().for_each(|(rank, &block)| ranks[block] = rank);
            Order { blocks, ranks }
        })
    }

    pub fn reverse_postorder(&self) -> &[usize] {
        &self.order().blocks
    }

    /// Whether two paths meet in it. The entry of a loop and its one way back do not count as two.
    pub fn is_join(&self, block: usize) -> bool {
        let ranks = &self.order().ranks;
        let entries = self.predecessors[block].iter().filter(|&&from| ranks[from] < ranks[block]).count();
        entries > 1 || self.predecessors[block].len() - entries > 1
    }

    /// The first block that all paths from `block` pass, if they share one.
    pub fn post_dominator(&self, block: usize) -> Option<usize> {
        let find = || {
            let end = self.blocks.len();
            let exits = (0..end).filter(|&block| self.successors[block].is_empty()).map(|exit| (end, exit));
            graph::dominators(end + 1, graph::edges(&self.predecessors).chain(exits), end)
        };
        self.post_dominators.get_or_init(find)[block].filter(|&found| found < self.blocks.len())
    }

    pub fn exit_count(&self) -> usize {
        self.successors.iter().filter(|next| next.is_empty()).count()
    }

    /// Whether every path from `block` ends in a trap or `unreachable`. An endless loop is not cold.
    pub fn is_cold(&self, block: usize) -> bool {
        let returning = self.returning.get_or_init(|| {
            let traps = |&block: &usize| {
                self.blocks[block]
                    .instructions()
                    .any(|step| step.is(Opcode::Unreachable) || step.intrinsic() == Some("trap"))
            };
            let (trapping, others): (Vec<usize>, Vec<usize>) = (0..self.blocks.len()).partition(traps);
            let may_trap = reach(&self.predecessors, trapping.clone(), |_| true);
            let ends =
                others.into_iter().filter(|&block| self.successors[block].is_empty() || !may_trap[block]);
            reach(&self.predecessors, ends.collect(), |block| trapping.binary_search(&block).is_err())
        });
        !returning[block]
    }

    pub fn loop_depth(&self, block: usize) -> u32 {
        self.loop_depths.get_or_init(|| self.find_loop_depths())[block]
    }

    /// By block, a number for the outermost loop that it is in. The numbers are below the count of blocks.
    pub fn outermost_loops(&self) -> Vec<Option<usize>> {
        let mut loops = vec![None; self.blocks.len()];
        if graph::edges(&self.successors).all(|(from, to)| from < to) {
            return loops;
        }
        let component =
            graph::component_numbers(&graph::components(loops.len(), graph::edges(&self.successors)));
        for (from, to) in graph::edges(&self.successors) {
            if component[from] == component[to] {
                loops[from] = Some(component[from]);
            }
        }
        loops
    }

    /// Each round finds the cycles, then cuts the edges into their entries to expose the next level.
    fn find_loop_depths(&self) -> Vec<u32> {
        let mut depths = vec![0; self.blocks.len()];
        let mut edges: Vec<_> = graph::edges(&self.successors).collect();
        for depth in 1..=DEEPEST_LOOP {
            if edges.iter().all(|(from, to)| from < to) {
                break;
            }
            let component = graph::component_numbers(&graph::components(depths.len(), edges.iter().copied()));
            edges.retain(|&(from, to)| component[from] == component[to]);
            edges.iter().for_each(|&(from, _)| depths[from] = depth);
            let is_entry = |block: usize| {
                self.predecessors[block].iter().any(|&from| component[from] != component[block])
            };
            let entries: Vec<bool> = (0..depths.len()).map(is_entry).collect();
            edges.retain(|&(_, to)| !entries[to]);
        }
        depths
    }
}

/// The blocks that `edges` lead to from `starts`, through those that `open` allows.
fn reach(edges: &[Vec<usize>], starts: Vec<usize>, open: impl Fn(usize) -> bool) -> Vec<bool> {
    graph::reached(edges.len(), starts, |block| edges[block].iter().copied().filter(|&next| open(next)))
}
