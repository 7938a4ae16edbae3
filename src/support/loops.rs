//! How often a block runs in loops of constant length. IR and machine code differ only in how they read a counter.

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph;

/// Loops nested deeper than this are not counted.
const DEEPEST_LOOP: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    Unequal,
    Less,
    Greater,
}

/// How often a branch is taken that goes back while a comparison gives `repeats_on`. Its left side
/// exceeds its right by `difference` at first, and by `step` more each round.
pub fn repeats(comparison: Comparison, repeats_on: bool, difference: i64, step: i64) -> Option<i64> {
    match (comparison, repeats_on) {
        (Comparison::Equal, false) | (Comparison::Unequal, true) => {
            let rounds = difference.checked_neg()?.checked_div(step)?;
            (difference.checked_rem(step)? == 0 && rounds >= 0).then_some(rounds)
        }
        (Comparison::Less, true) => rounds_while_negative(difference, step),
        (Comparison::Greater, false) => rounds_while_negative(difference.checked_sub(1)?, step),
        (Comparison::Greater, true) => {
            repeats(Comparison::Less, true, difference.checked_neg()?, step.checked_neg()?)
        }
        (Comparison::Less, false) => {
            repeats(Comparison::Greater, false, difference.checked_neg()?, step.checked_neg()?)
        }
        (Comparison::Equal, true) | (Comparison::Unequal, false) => None,
    }
}

fn rounds_while_negative(first: i64, step: i64) -> Option<i64> {
    if step <= 0 {
        return None;
    }
    first.min(0).unsigned_abs().div_ceil(step.unsigned_abs()).try_into().ok()
}

/// A loop with one way in, one way back and one way out.
pub struct Loop {
    pub members: FxHashSet<usize>,
    /// The block from which it is entered.
    pub preheader: usize,
    /// The blocks that every full round passes, from its header to its latch.
    pub spine: Vec<usize>,
    /// The one among them that can leave it.
    pub exiting: usize,
}

impl Loop {
    /// The place of `block` in a round, if every round runs it just once.
    pub fn position_of(&self, block: usize, successors: &[Vec<usize>]) -> Option<usize> {
        let position = self.spine.iter().position(|&member| member == block)?;
        let within_round = |from: usize| {
            successors[from].iter().copied().filter(|to| self.members.contains(to) && *to != self.spine[0])
        };
        let is_in_inner_loop = graph::reached(successors.len(), within_round(block), within_round)[block];
        if is_in_inner_loop { None } else { Some(position) }
    }
}

/// A function's control flow. Block 0 is the entry.
pub struct ControlFlow<'a> {
    pub successors: &'a [Vec<usize>],
    /// By block, whether it leads only to a trap. Leaving a loop that way does not count.
    pub is_cold: &'a [bool],
}

impl ControlFlow<'_> {
    /// For each block, how often it runs once its outermost loop is entered, if that is a constant.
    ///
    /// `repeats` tells how often a loop's exiting block stays in the loop.
    pub fn runs(&self, repeats: impl Fn(&Loop) -> Option<u64>) -> Vec<Option<u64>> {
        let Some(cycles) = self.cycles() else { return vec![None; self.successors.len()] };
        let mut runs = vec![Some(1_u64); self.successors.len()];
        for (members, found) in cycles {
            let counted =
                found.and_then(|found| runs_of_spine(&found, runs[found.spine[0]]?, repeats(&found)?));
            for member in members {
                runs[member] = counted.as_ref().and_then(|counted| counted.get(&member).copied());
            }
        }
        runs
    }

    /// The loops that have one way in, one way back and one way out, as do all the loops around them.
    pub fn simple_loops(&self) -> impl Iterator<Item = Loop> {
        self.cycles().into_iter().flatten().filter_map(|(_, found)| found)
    }

    /// The blocks of each cycle, outermost first, and its loop if it is one. `None` if they nest too deeply.
    fn cycles(&self) -> Option<Vec<(Vec<usize>, Option<Loop>)>> {
        let blocks = self.successors.len();
        let mut edges = Vec::from_iter(graph::edges(self.successors));
        let predecessors = graph::successors(blocks, edges.iter().map(|&(from, to)| (to, from)));
        let dominators = graph::dominators(blocks, edges.iter().copied(), 0);
        let mut cycles = Vec::new();
        // Each pass finds the outermost loops, then cuts their ways back to expose those within.
        for _ in 0..DEEPEST_LOOP {
            let on_cycle = graph::on_cycles(blocks, edges.iter().copied());
            let mut ways_back = FxHashSet::default();
            for members in graph::components(blocks, edges.iter().copied()) {
                if !on_cycle[members[0]] {
                    continue;
                }
                let found = self.simple_loop(&members, &predecessors, &dominators);
                ways_back
                    .extend(found.as_ref().and_then(|found| Some((*found.spine.last()?, found.spine[0]))));
                cycles.push((members, found));
            }
            if ways_back.is_empty() {
                return Some(cycles);
            }
            edges.retain(|edge| !ways_back.contains(edge));
        }
        None
    }

    fn simple_loop(
        &self,
        members: &[usize],
        predecessors: &[Vec<usize>],
        dominators: &[Option<usize>],
    ) -> Option<Loop> {
        let members = FxHashSet::from_iter(members.iter().copied());
        let incoming = members.iter().flat_map(|&to| predecessors[to].iter().map(move |&from| (from, to)));
        let (preheader, header) = only(incoming.filter(|(from, _)| !members.contains(from)))?;
        let latch = only(predecessors[header].iter().copied().filter(|from| members.contains(from)))?;
        let is_way_out = |to: &usize| !members.contains(to) && (!self.is_cold[*to] || self.is_cold[header]);
        let exiting =
            only(members.iter().copied().filter(|&from| self.successors[from].iter().any(is_way_out)))?;
        let above_latch = std::iter::successors(Some(latch), |&block| dominators[block]);
        let mut spine = Vec::from_iter(above_latch.take_while(|block| members.contains(block)));
        spine.reverse();
        if spine.first() != Some(&header) || !spine.contains(&exiting) {
            return None;
        }
        Some(Loop { members, preheader, spine, exiting })
    }
}

/// The blocks up to the test run once more than those after it.
fn runs_of_spine(found: &Loop, entries: u64, repeats: u64) -> Option<FxHashMap<usize, u64>> {
    let mut rounds = repeats.checked_add(1)?;
    let mut runs = FxHashMap::default();
    for &block in &found.spine {
        runs.insert(block, entries.saturating_mul(rounds));
        if block == found.exiting {
            rounds = repeats;
        }
    }
    Some(runs)
}

/// The item, if there is exactly one.
fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    let first = items.next()?;
    if items.next().is_some() { None } else { Some(first) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_agree_with_running_the_loop() {
        let mut counted = 0;
        for comparison in [Comparison::Equal, Comparison::Unequal, Comparison::Less, Comparison::Greater] {
            let holds = |difference: i64| match comparison {
                Comparison::Equal => difference == 0,
                Comparison::Unequal => difference != 0,
                Comparison::Less => difference < 0,
                Comparison::Greater => difference > 0,
            };
            for (repeats_on, step) in
                [true, false].into_iter().flat_map(|on| (-4..=4).map(move |step| (on, step)))
            {
                for difference in -20..=20 {
                    let Some(rounds) = repeats(comparison, repeats_on, difference, step) else { continue };
                    let run = (0..100).take_while(|round| holds(difference + round * step) == repeats_on);
                    assert_eq!(rounds, run.count() as i64, "{comparison:?} {repeats_on} {difference} {step}");
                    counted += 1;
                }
            }
        }
        assert!(counted > 400);
    }

    #[test]
    fn nested_loops_multiply_and_conditions_do_not_count() {
        // 1 to 6 is a loop that tests at its end. Within it, 2 and 3 are one that tests first, and 5 is conditional.
        let successors = [vec![1], vec![2], vec![3, 4], vec![2], vec![5, 6], vec![6], vec![1, 7], vec![]];
        let flow = ControlFlow { successors: &successors, is_cold: &[false; 8] };
        let runs = flow.runs(|found| Some(if found.exiting == 6 { 9 } else { 3 }));
        assert_eq!(runs, [Some(1), Some(10), Some(40), Some(30), Some(10), None, Some(10), Some(1)]);
    }

    #[test]
    fn a_second_way_out_counts_unless_it_traps() {
        let successors = [vec![1], vec![2, 4], vec![1, 3], vec![], vec![]];
        let runs = |is_cold| ControlFlow { successors: &successors, is_cold }.runs(|_| Some(4))[2];
        assert_eq!(runs(&[false; 5]), None);
        assert_eq!(runs(&[false, false, false, false, true]), Some(5));
    }
}
