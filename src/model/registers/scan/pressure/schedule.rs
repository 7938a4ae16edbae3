//! An order for a block's steps that keeps few vector registers live.
//!
//! Upstream: the bottom-up half of `GCNSchedStrategy`, as it behaves once the registers run out.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::{Code, Effect, Register, Step};

/// The steps from last to first. `live` holds the registers that outlive them.
pub fn backwards<'a, 'm>(code: &Code<'m>, steps: &[&'a Step<'m>], live: &[Register]) -> Vec<&'a Step<'m>> {
    let earlier = dependences(code, steps);
    let mut waiting = vec![0_u32; steps.len()];
    earlier.iter().flatten().for_each(|&before| waiting[before] += 1);
    let mut readers: FxHashMap<Register, Vec<usize>> = FxHashMap::default();
    for (position, step) in steps.iter().enumerate() {
        let reads = code.reads(step).iter().filter(|&&read| code.is_vector(read));
        reads.for_each(|&read| readers.entry(read).or_default().push(position));
    }
    let mut live: FxHashSet<Register> = live.iter().copied().filter(|&held| code.is_vector(held)).collect();
    let rank = |position: usize, live: &FxHashSet<Register>| {
        let step = steps[position];
        let born =
            code.reads(step).iter().filter(|&&read| code.is_vector(read) && !live.contains(&read)).count();
        let ended = step.writes.clone().filter(|written| live.contains(written)).count();
        (Reverse(born as i64 - ended as i64), position)
    };

    // A step's rank only improves, so it is queued again when it does, and its older entries are passed over.
    let mut ready: BinaryHeap<_> =
        (0..steps.len()).filter(|&at| waiting[at] == 0).map(|at| rank(at, &live)).collect();
    let mut order = Vec::with_capacity(steps.len());
    let mut is_placed = vec![false; steps.len()];
    while let Some((_, position)) = ready.pop() {
        if std::mem::replace(&mut is_placed[position], true) {
            continue;
        }
        let step = steps[position];
        order.push(step);
        step.writes.clone().for_each(|written| _ = live.remove(&written));
        for &read in code.reads(step) {
            if code.is_vector(read) && live.insert(read) {
                let others = readers[&read].iter().filter(|&&other| waiting[other] == 0 && !is_placed[other]);
                ready.extend(others.map(|&other| rank(other, &live)));
            }
        }
        for &before in &earlier[position] {
            waiting[before] -= 1;
            if waiting[before] == 0 {
                ready.push(rank(before, &live));
            }
        }
    }
    order
}

/// For each step, those that must come before it.
fn dependences(code: &Code<'_>, steps: &[&Step<'_>]) -> Vec<Vec<usize>> {
    #[derive(Default)]
    struct Accesses {
        last_store: Option<usize>,
        loads_since: Vec<usize>,
    }
    let mut writers: FxHashMap<Register, usize> = FxHashMap::default();
    let mut regions: FxHashMap<usize, Accesses> = FxHashMap::default();
    let mut last_fence = None;
    let mut last_wall = None;
    let mut all = Vec::with_capacity(steps.len());
    for (position, step) in steps.iter().enumerate() {
        let mut earlier: Vec<usize> =
            code.reads(step).iter().filter_map(|read| writers.get(read).copied()).collect();
        earlier.extend(last_wall);
        match step.effect {
            Effect::None => {}
            Effect::Load(region) => {
                let accesses = regions.entry(region).or_default();
                earlier.extend(accesses.last_store.or(last_fence));
                accesses.loads_since.push(position);
            }
            Effect::Store(region) => {
                let accesses = regions.entry(region).or_default();
                earlier.extend(accesses.last_store.replace(position).or(last_fence));
                earlier.append(&mut accesses.loads_since);
            }
            Effect::Fence => {
                earlier.extend(last_fence.replace(position));
                for accesses in std::mem::take(&mut regions).into_values() {
                    earlier.extend(accesses.loads_since.into_iter().chain(accesses.last_store));
                }
            }
            Effect::Wall => earlier.extend(last_wall.replace(position).unwrap_or(0)..position),
        }
        writers.extend(step.writes.clone().map(|written| (written, position)));
        all.push(earlier);
    }
    all
}
