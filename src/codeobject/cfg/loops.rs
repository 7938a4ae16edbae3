//! A function's natural loops, as LLVM's `MachineLoopInfo` finds them. A cycle with several entries is none.

use super::Cfg;
use crate::support::graph;

/// Each is by block.
pub struct Loops {
    pub depths: Vec<u32>,
    /// The header of the innermost loop.
    pub innermost: Vec<Option<usize>>,
    /// Its place in an order in which only a loop's way back leads to an earlier block.
    pub order: Vec<usize>,
    /// For a header, that of the loop around its own.
    parents: Vec<Option<usize>>,
}

impl Loops {
    pub fn of(cfg: &Cfg) -> Self {
        let successors = cfg.successors();
        let predecessors = cfg.predecessors();
        let dominance = Dominance::of(&successors);
        let order = graph::reverse_postorder(&successors, 0);

        // Inner loops come first. Each is then passed over as a whole, through its header.
        let mut innermost = vec![None; successors.len()];
        let mut parents = vec![None; successors.len()];
        for &header in order.iter().rev() {
            let mut pending = predecessors[header].clone();
            pending.retain(|&latch| dominance.holds(header, latch));
            while let Some(block) = pending.pop() {
                let outermost =
                    std::iter::successors(innermost[block], |&inner: &usize| parents[inner]).last();
                match outermost {
                    Some(known) if known == header => continue,
                    Some(inner) => parents[inner] = Some(header),
                    None => innermost[block] = Some(header),
                }
                let entry = outermost.unwrap_or(block);
                if entry != header {
                    pending.extend(predecessors[entry].iter().filter(|&&from| dominance.holds(header, from)));
                }
            }
        }
        let mut depths = vec![0; successors.len()];
        for &block in &order {
            depths[block] = match innermost[block] {
                Some(header) if header == block => 1 + parents[header].map_or(0, |parent| depths[parent]),
                header => header.map_or(0, |header| depths[header]),
            };
        }
        let mut places = vec![0; successors.len()];
        for (place, &block) in order.iter().enumerate() {
            places[block] = place;
        }
        Self { depths, innermost, order: places, parents }
    }

    /// Whether `block` lies in the loop with this header, at any depth.
    pub fn holds(&self, header: usize, block: usize) -> bool {
        std::iter::successors(self.innermost[block], |&inner| self.parents[inner])
            .any(|around| around == header)
    }
}

/// By block, its place in a walk of the dominator tree, and how many blocks it dominates. Those follow it at once.
struct Dominance(Vec<(usize, usize)>);

impl Dominance {
    fn of(successors: &[Vec<usize>]) -> Self {
        let parents = graph::dominators(successors.len(), graph::edges(successors), 0);
        let edges = parents.iter().enumerate().filter_map(|(block, parent)| Some(((*parent)?, block)));
        let order = graph::reverse_postorder(&graph::successors(successors.len(), edges), 0);
        let mut places = vec![(usize::MAX, 0); successors.len()];
        for (place, &block) in order.iter().enumerate().rev() {
            places[block] = (place, places[block].1 + 1);
            if let Some(parent) = parents[block] {
                places[parent].1 += places[block].1;
            }
        }
        Self(places)
    }

    fn holds(&self, dominator: usize, block: usize) -> bool {
        let (place, size) = self.0[dominator];
        self.0[block].0.checked_sub(place).is_some_and(|distance| distance < size)
    }
}
