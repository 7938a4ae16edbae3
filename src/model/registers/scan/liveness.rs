//! The values that outlive calls and blocks, which are what a function saves or spills.
//!
//! Upstream: `LiveVariables`, which has machine instructions where this has IR.

use rustc_hash::FxHashMap;

use super::kept_constants;
use crate::ir::facts::flow::Flow;
use crate::ir::facts::{MOST_WORDS, Reading, capped_words};
use crate::ir::llvm::ir::{Layout, Opcode, Value};
use crate::model::inputs::{CallSite, RegisterDemand};
use crate::model::registers::convention::MASK;
use crate::model::uniformity::UniformValues;

/// Limit: the search gives up after this many steps for each instruction, so that it stays linear.
const STEPS_PER_INSTRUCTION: usize = 64;

pub fn count<'m>(
    layout: &Layout<'m>,
    reading: &Reading<'m>,
    sites: &mut [CallSite],
    demand: &mut RegisterDemand,
) {
    let function = reading.value;
    let mut search = Search::new(&reading.flow, &reading.calls);
    let mut uniform = UniformValues::default();
    // Vector and scalar counts, as differences from one call to the next.
    let mut changes = vec![[0_i64; 2]; sites.len() + 1];
    for value in function.parameters().chain(function.instructions()) {
        let is_scalar = uniform.judge(value);
        // A frame address is made again where it is needed.
        if value.is_unused() || value.is(Opcode::Alloca) {
            continue;
        }
        let is_mask = value.ty().integer_bits() == 1;
        let (file, size) =
            if is_mask { (1, MASK) } else { (usize::from(is_scalar), capped_words(layout, value.ty())) };
        let (ranges, leaves_block) = search.calls_outlived(value);
        if leaves_block || !ranges.is_empty() {
            let lasting =
                if file == 0 { &mut demand.cross_block_vgprs } else { &mut demand.cross_block_sgprs };
            *lasting = lasting.saturating_add(size);
        }
        for (start, end) in ranges {
            changes[start][file] += i64::from(size);
            changes[end][file] -= i64::from(size);
        }
    }
    let calls_before = |instruction| search.places.get(&instruction).map_or(0, |place| place.1);
    for (first, last) in kept_constants::ranges(layout, function, calls_before, sites) {
        changes[first][0] += 1;
        changes[last][0] -= 1;
    }
    let mut live = [0; 2];
    for (site, change) in sites.iter_mut().zip(changes) {
        live = [live[0] + change[0], live[1] + change[1]];
        [site.live_vector, site.live_scalar] = live.map(|count| count.clamp(0, MOST_WORDS.into()) as u32);
    }
}

struct Search<'a, 'm> {
    flow: &'a Flow<'m>,
    /// For each instruction, its block and how many calls precede it in the function.
    places: FxHashMap<Value<'m>, (usize, usize)>,
    /// How many calls precede each block, and last, how many there are.
    calls_before: Vec<usize>,
    steps_left: usize,
}

impl<'a, 'm> Search<'a, 'm> {
    fn new(flow: &'a Flow<'m>, sites: &[Value<'m>]) -> Self {
        let mut places = FxHashMap::default();
        let mut calls_before = Vec::new();
        let mut calls = 0;
        for (number, block) in flow.blocks.iter().enumerate() {
            calls_before.push(calls);
            for instruction in block.instructions() {
                places.insert(instruction, (number, calls));
                calls += usize::from(sites.get(calls) == Some(&instruction));
            }
        }
        calls_before.push(calls);
        Self { flow, steps_left: STEPS_PER_INSTRUCTION * places.len(), places, calls_before }
    }

    /// The ranges of call numbers that `value` is live across, and whether it leaves its block.
    fn calls_outlived(&mut self, value: Value<'m>) -> (Vec<(usize, usize)>, bool) {
        let (home, before) = self.places.get(&value).copied().unwrap_or((0, 0));
        let born = value.next().and_then(|next| self.places.get(&next)).map_or(before, |place| place.1);
        let block_end = |block: usize| (block, self.calls_before[block + 1]);
        let mut pending: Vec<(usize, usize)> = Vec::new();
        for user in value.users() {
            let edges = user.incoming().filter(|(used, _)| *used == value);
            pending.extend(edges.map(|(_, from)| block_end(self.flow.number(from))));
            if !user.is(Opcode::Phi) {
                pending.extend(self.places.get(&user));
            }
        }
        // For each block where it is live, the number of the first call that it does not outlive.
        let mut ends: FxHashMap<usize, usize> = FxHashMap::default();
        while self.steps_left > 0
            && let Some((block, end)) = pending.pop()
        {
            self.steps_left -= 1;
            let known = ends.insert(block, end.max(ends.get(&block).copied().unwrap_or(0)));
            if known.is_none() && block != home {
                pending.extend(self.flow.predecessors[block].iter().map(|&from| block_end(from)));
            }
        }
        let leaves_block = ends.keys().any(|&block| block != home) || value.is(Opcode::Phi);
        let ranges = ends
            .into_iter()
            .map(|(block, end)| (if block == home { born } else { self.calls_before[block] }, end));
        (ranges.filter(|(start, end)| start < end).collect(), leaves_block)
    }
}
