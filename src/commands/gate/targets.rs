//! Decides which target of the new side is which of the old, and pairs the kernels of each.

use std::ptr;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Snapshot;
use super::pairing::{Pairing, Sides, pair_kernels};
use super::snapshot::Record;
use crate::target::Target;

pub struct Targets<'a> {
    pub vanished: Vec<&'a Target>,
    pub pairings: Vec<Pairing<'a>>,
}

/// Equal targets, then those left that differ only in a feature which one of them leaves open.
pub fn matching<'a>(old: &'a Snapshot, new: &'a Snapshot) -> Vec<(&'a Target, &'a Target)> {
    let olds = old.targets();
    let news = new.targets();
    let is_match = |&(before, after): &(&Target, &Target)| {
        before == after || (before.agrees_with(after) && !news.contains(before) && !olds.contains(after))
    };
    let all = olds.iter().flat_map(|&before| news.iter().map(move |&after| (before, after)));
    all.filter(is_match).collect()
}

pub fn pair<'a>(old: &'a Snapshot, new: &'a Snapshot) -> Targets<'a> {
    let olds = old.targets();
    let news = new.targets();
    let matched = matching(old, new);
    let vanished: Vec<_> =
        olds.iter().copied().filter(|target| matched.iter().all(|(old, _)| old != target)).collect();
    let arrived = news.iter().filter(|&target| matched.iter().all(|(_, new)| new != target));

    // A target on one side only is compared with nothing.
    let jobs: Vec<_> = (matched.iter().map(|&(old, new)| (Some(old), Some(new))))
        .chain(vanished.iter().map(|&old| (Some(old), None)))
        .chain(arrived.map(|&new| (None, Some(new))))
        .collect();
    let of = |side: &'a Snapshot, target: Option<&Target>| {
        side.records.iter().filter(|record| Some(&record.build.target) == target).collect()
    };
    let mut pairings: Vec<_> = (jobs.into_par_iter())
        .map(|(before, after)| pair_kernels(Sides { old: of(old, before), new: of(new, after) }))
        .collect();
    pair_moved(&mut pairings);
    Targets { vanished, pairings }
}

/// Pairs the kernels that moved to a target with other features, while others stayed behind.
fn pair_moved(pairings: &mut [Pairing<'_>]) {
    let removed: Vec<&Record> = pairings.iter().flat_map(|pairing| pairing.removed.iter().copied()).collect();
    let mut moved = FxHashSet::default();
    for pairing in pairings.iter_mut() {
        let Some(target) = pairing.added.first().map(|added| &added.new.build.target) else { continue };
        let may_have_moved =
            |old: &&Record| old.build.target != *target && old.build.target.agrees_with(target);
        let old: Vec<_> = removed.iter().copied().filter(may_have_moved).collect();
        if old.is_empty() {
            continue;
        }
        let found = pair_kernels(Sides { old, new: pairing.added.iter().map(|added| added.new).collect() });
        moved.extend(found.pairs.iter().flat_map(|pair| [pair.old, pair.new]).map(ptr::from_ref));
        pairing.pairs.extend(found.pairs);
    }
    for pairing in pairings {
        pairing.added.retain(|added| !moved.contains(&ptr::from_ref(added.new)));
        pairing.removed.retain(|&old| !moved.contains(&ptr::from_ref(old)));
    }
}
