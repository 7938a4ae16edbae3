//! Decides which kernel of the new side is which of the old.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::identity::{Region, bare_name, stable_name};
use super::judge::severity;
use super::snapshot::Record;
use crate::analysis::Origin;
use crate::target::Target;

const NEW_SUFFIX: &str = "only its compiler-made id differs";
const NEW_SIGNATURE: &str = "only its parameter types or linkage differ";
const SAME_REGION: &str = "the OpenMP region at the same place in its function";

/// The kernels of one target.
#[derive(Default)]
pub struct Pairing<'a> {
    pub pairs: Vec<Pair<'a>>,
    pub added: Vec<Added<'a>>,
    pub removed: Vec<&'a Record>,
    /// Names shared by kernels that left and kernels that arrived, too many to tell which became which.
    pub ambiguous: Vec<String>,
}

pub struct Pair<'a> {
    pub old: &'a Record,
    pub new: &'a Record,
    /// Why the two are taken for one kernel, if their names differ.
    pub reason: &'static str,
}

pub struct Added<'a> {
    pub new: &'a Record,
    /// The worst of the old kernels that it cannot be told apart from.
    pub namesake: Option<&'a Record>,
}

#[derive(Default)]
pub struct Sides<'a> {
    pub old: Vec<&'a Record>,
    pub new: Vec<&'a Record>,
}

/// Pairs equal targets, then those left that differ only in a feature which one of them leaves open.
pub fn pair_targets<'a>(old: &[&'a Target], new: &[&'a Target]) -> Vec<(&'a Target, &'a Target)> {
    let agree = |one: Option<bool>, other: Option<bool>| one.is_none() || other.is_none() || one == other;
    let related = |&(before, after): &(&Target, &Target)| {
        let both_left = || !new.contains(&before) && !old.contains(&after);
        before.processor == after.processor
            && agree(before.xnack, after.xnack)
            && agree(before.sramecc, after.sramecc)
            && (before == after || both_left())
    };
    old.iter().flat_map(|&before| new.iter().map(move |&after| (before, after))).filter(related).collect()
}

pub fn pair_kernels(sides: Sides<'_>) -> Pairing<'_> {
    let mut pairing = Pairing::default();
    // Regions come first: once lines have shifted, an equal name can be the neighbouring region's.
    let mut left = sides;
    if left.new.iter().any(|record| Region::of(&record.name).is_some()) {
        left = pairing.pair_regions(left, |region| format!("{:?} {}", region.file, region.function));
        left = pairing.pair_regions(left, |region| region.function.to_owned());
        left = pairing.pair_regions(left, |region| bare_name(region.function));
    }

    let mut namesakes = FxHashMap::default();
    let left = pairing.pair_equals(left, |name| name, "", &mut namesakes);
    let left = pairing.pair_equals(left, stable_name, NEW_SUFFIX, &mut namesakes);

    for (name, mut group) in grouped(left, |record| bare_name(&record.name)) {
        let worst = worst_of(&group.old);
        let mut surplus = 0;
        match (by_name(&group.old).len(), by_name(&group.new).len()) {
            (1, 1) => group = pairing.pair_copies(group, NEW_SIGNATURE),
            (0, _) | (_, 0) => {}
            _ => {
                pairing.ambiguous.push(name);
                surplus = group.new.len().saturating_sub(group.old.len());
            }
        }
        // Where more came than went, the largest get the benefit of the doubt as kernels that are really new.
        group.new.sort_by_key(|record| Reverse(record.values.scratch));
        pairing.added.extend(group.new.into_iter().enumerate().map(|(rank, new)| Added {
            new,
            namesake: namesakes.get(&*new.name).copied().or(worst.filter(|_| rank >= surplus)),
        }));
        pairing.removed.extend(group.old);
    }
    pairing
}

impl<'a> Pairing<'a> {
    /// Pairs kernels whose names have the same key, and returns the rest.
    fn pair_equals<K: Hash + Eq>(
        &mut self,
        sides: Sides<'a>,
        key: impl Fn(&'a str) -> K,
        reason: &'static str,
        namesakes: &mut FxHashMap<&'a str, &'a Record>,
    ) -> Sides<'a> {
        let mut numbers = FxHashMap::with_capacity_and_hasher(sides.old.len(), Default::default());
        let mut numbered = |is_new: bool, record: &'a Record| {
            let next = numbers.len();
            (*numbers.entry(key(&record.name)).or_insert(next), is_new, record)
        };
        // One sorted list, since a list for each name would take most of a large gate's time.
        let mut all: Vec<_> = sides.old.into_iter().map(|record| numbered(false, record)).collect();
        all.extend(sides.new.into_iter().map(|record| numbered(true, record)));
        all.sort_by_key(|&(number, ..)| number);
        let mut left = Sides::default();
        for equals in all.chunk_by(|one, other| one.0 == other.0) {
            if let [(_, false, old), (_, true, new)] = *equals {
                self.pairs.push(Pair { old, new, reason });
                continue;
            }
            let side =
                |is_new: bool| equals.iter().filter(|entry| entry.1 == is_new).map(|entry| entry.2).collect();
            let group = Sides { old: side(false), new: side(true) };
            let worst = worst_of(&group.old);
            let rest = self.pair_copies(group, reason);
            namesakes.extend(rest.new.iter().filter_map(|new| Some((&*new.name, worst?))));
            left.extend(rest);
        }
        left
    }

    /// Pairs the regions of a function in order, where both sides have equally many from one file.
    fn pair_regions(&mut self, sides: Sides<'a>, key: impl Fn(Region<'a>) -> String) -> Sides<'a> {
        let in_order = |records: &[&'a Record]| -> Option<Vec<Vec<&'a Record>>> {
            let mut regions: Vec<(Region<'a>, Vec<&'a Record>)> = by_name(records)
                .into_iter()
                .map(|(name, copies)| Some((Region::of(name)?, copies)))
                .collect::<Option<_>>()?;
            regions.sort_by_key(|(region, _)| region.position);
            let one_function = regions
                .windows(2)
                .all(|two| (two[0].0.file, two[0].0.function) == (two[1].0.file, two[1].0.function));
            one_function.then(|| regions.into_iter().map(|(_, copies)| copies).collect())
        };
        let mut left = Sides::default();
        for (function, group) in grouped(sides, |record| Region::of(&record.name).map(&key)) {
            match function.and_then(|_| in_order(&group.old).zip(in_order(&group.new))) {
                Some((old, new)) if old.len() == new.len() => {
                    for (old, new) in old.into_iter().zip(new) {
                        left.extend(self.pair_copies(Sides { old, new }, SAME_REGION));
                    }
                }
                _ => left.extend(group),
            }
        }
        left
    }

    /// Pairs kernels that nothing but their figures tells apart, and returns those left over.
    ///
    /// Equal ones go first, so one that changed stands out whatever the order. The rest go worst with
    /// worst, which finds a regression only if there is one however they are paired.
    fn pair_copies(&mut self, sides: Sides<'a>, reason: &'static str) -> Sides<'a> {
        let from_ir = |record: &Record| record.build.origin == Origin::Predicted;
        let left = self.pair_by(sides, |record| (record.values, from_ir(record), record.build.cov), reason);
        let left = self.pair_by(left, from_ir, reason);
        self.pair_by(left, |_| (), reason)
    }

    fn pair_by<K: Ord>(
        &mut self,
        mut sides: Sides<'a>,
        key: impl Fn(&Record) -> K,
        reason: &'static str,
    ) -> Sides<'a> {
        for side in [&mut sides.old, &mut sides.new] {
            side.sort_by_key(|&record| (key(record), Reverse(severity(record))));
        }
        let mut left = Sides::default();
        let mut olds = sides.old.into_iter().peekable();
        for new in sides.new {
            left.old.extend(std::iter::from_fn(|| olds.next_if(|old| key(old) < key(new))));
            match olds.next_if(|old| key(old) == key(new)) {
                Some(old) => self.pairs.push(Pair { old, new, reason }),
                None => left.new.push(new),
            }
        }
        left.old.extend(olds);
        left
    }
}

impl Sides<'_> {
    fn extend(&mut self, other: Self) {
        self.old.extend(other.old);
        self.new.extend(other.new);
    }
}

fn grouped<'a, K: Hash + Eq>(sides: Sides<'a>, key: impl Fn(&'a Record) -> K) -> FxHashMap<K, Sides<'a>> {
    let mut groups: FxHashMap<K, Sides<'a>> = FxHashMap::default();
    for record in sides.old {
        groups.entry(key(record)).or_default().old.push(record);
    }
    for record in sides.new {
        groups.entry(key(record)).or_default().new.push(record);
    }
    groups
}

fn by_name<'a>(records: &[&'a Record]) -> BTreeMap<&'a str, Vec<&'a Record>> {
    let mut copies: BTreeMap<&str, Vec<&Record>> = BTreeMap::new();
    for record in records {
        copies.entry(&record.name).or_default().push(record);
    }
    copies
}

/// The one with most scratch.
fn worst_of<'a>(records: &[&'a Record]) -> Option<&'a Record> {
    records.iter().copied().max_by_key(|record| record.values.scratch)
}
