//! Which objects share a slot.
//!
//! Upstream: `StackColoring::calculateLocalLiveness` and the merging loop of its `run`.

use std::cmp::Reverse;

use fixedbitset::FixedBitSet;

use crate::model::inputs::{FunctionScan, LifetimeEvent, Lifetimes};
use crate::program::{Function, Placement};

/// Upstream: the pass does not bother below this many bytes of objects.
const SMALLEST_FRAME: u64 = 16;
/// Limit: the work is quadratic in the objects. Past this many, none is taken to share.
const MOST_OBJECTS: usize = 8192;

pub fn share(function: &mut Function, scan: &FunctionScan) {
    let Some(lifetimes) = &scan.lifetimes else { return };
    let objects = &mut function.objects;
    let mut slots: Vec<usize> =
        (0..objects.len()).filter(|&index| objects[index].placement == Placement::Frame).collect();
    let bytes = slots.iter().filter_map(|&index| objects[index].bytes).fold(0, u64::saturating_add);
    if bytes < SMALLEST_FRAME || objects.len() > MOST_OBJECTS {
        return;
    }
    let (mut conflicts, is_ever_live) = conflicts(lifetimes, objects.len());
    slots.retain(|&index| is_ever_live[index]);
    // Each object, largest first, takes in every later one that it and its guests leave room for.
    slots.sort_by_key(|&index| Reverse(objects[index].bytes));
    for (position, &host) in slots.iter().enumerate() {
        if objects[host].placement != Placement::Frame {
            continue;
        }
        let mut taken = std::mem::take(&mut conflicts[host]);
        for &guest in &slots[position + 1..] {
            if objects[guest].placement == Placement::Frame && !taken[guest] {
                taken.union_with(&conflicts[guest]);
                objects[guest].placement = Placement::SharedWith(host);
                objects[host].align = objects[host].align.max(objects[guest].align);
            }
        }
    }
}

/// For each object, those that are live where it starts or start where it is live; and which ever start.
fn conflicts(lifetimes: &Lifetimes, objects: usize) -> (Vec<FixedBitSet>, FixedBitSet) {
    let is_plain = starts_at_first_use(lifetimes, objects);
    let begins = |event: LifetimeEvent, object: usize| match event {
        LifetimeEvent::Start => !is_plain[object],
        LifetimeEvent::Use => is_plain[object],
        LifetimeEvent::End => false,
    };
    let run = |block: usize, live: &mut FixedBitSet, on_begin: &mut dyn FnMut(usize, &FixedBitSet)| {
        for &(event, object) in &lifetimes.events[block] {
            if event == LifetimeEvent::End {
                live.remove(object);
            } else if begins(event, object) {
                on_begin(object, live);
                live.insert(object);
            }
        }
    };

    let empty = FixedBitSet::with_capacity(objects);
    let mut live_in = vec![empty.clone(); lifetimes.events.len()];
    let mut pending: std::collections::BTreeSet<usize> = (0..live_in.len()).collect();
    while let Some(block) = pending.pop_first() {
        let mut live = live_in[block].clone();
        run(block, &mut live, &mut |_, _| {});
        for &next in &lifetimes.successors[block] {
            if !live.is_subset(&live_in[next]) {
                live_in[next].union_with(&live);
                pending.insert(next);
            }
        }
    }

    let mut conflicts = vec![empty.clone(); objects];
    let mut is_ever_live = empty;
    for (block, mut live) in live_in.into_iter().enumerate() {
        run(block, &mut live, &mut |object, live| {
            conflicts[object].union_with(live);
            is_ever_live.insert(object);
        });
    }
    for object in 0..objects {
        for other in conflicts[object].clone().ones() {
            conflicts[other].insert(object);
        }
    }
    (conflicts, is_ever_live)
}

/// An object with one start and one end, and no use outside them, is live only from its first use.
fn starts_at_first_use(lifetimes: &Lifetimes, objects: usize) -> Vec<bool> {
    let mut starts = vec![0; objects];
    let mut ends = vec![0; objects];
    let mut strays = vec![false; objects];
    // The back end decides this in one depth-first walk, knowing only the predecessors met so far.
    let mut started = vec![FixedBitSet::with_capacity(objects); lifetimes.events.len()];
    let mut is_met = vec![false; started.len()];
    let mut pending = vec![0];
    while let Some(block) = pending.pop() {
        if std::mem::replace(&mut is_met[block], true) {
            continue;
        }
        let mut within = std::mem::take(&mut started[block]);
        for &(event, object) in &lifetimes.events[block] {
            match event {
                LifetimeEvent::Start => starts[object] += 1,
                LifetimeEvent::End => ends[object] += 1,
                LifetimeEvent::Use => strays[object] |= !within[object],
            }
            if event != LifetimeEvent::Use {
                within.set(object, event == LifetimeEvent::Start);
            }
        }
        for &next in lifetimes.successors[block].iter().rev() {
            started[next].union_with(&within);
            pending.push(next);
        }
    }
    (0..objects).map(|object| starts[object] <= 1 && ends[object] <= 1 && !strays[object]).collect()
}
