//! Decides which kernel of the new side is which of the old.

use std::cmp::Reverse;
use std::hash::Hash;
use std::mem::take;

use rustc_hash::{FxHashMap, FxHashSet};

use super::identity::{bare_name, before_additions, family, lambda, stable_name, without_versions};
use super::judge::severity;
use super::sequence::{Numbering, align, sequence};
use super::snapshot::{Record, worst_of};
use crate::analysis::Origin;
use crate::names::{Region, may_name_lambda};

const NEW_SUFFIX: &str = "only its compiler-made id differs";
const NEW_VERSION: &str = "only the version in a namespace differs";
const NEW_ARGUMENT: &str = "it gained a parameter";
const NEW_INSTANCE: &str = "one instance of the template was removed, and one was added";
const NEW_SIGNATURE: &str = "only its parameter types or linkage differ";

/// The kernels of one target.
#[derive(Default)]
pub struct Pairing<'a> {
    pub pairs: Vec<Pair<'a>>,
    pub added: Vec<Added<'a>>,
    pub removed: Vec<&'a Record>,
    pub doubts: Vec<Doubt>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    /// A name shared by kernels that left and kernels that arrived, too many to tell which became which.
    Overloads(String),
    /// One of a function's regions or lambdas, of which there are now more or fewer.
    Renumbered(String),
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

pub fn pair_kernels(sides: Sides<'_>) -> Pairing<'_> {
    let mut pairing = Pairing::default();
    // Regions and lambdas come first: once they have shifted, an equal name can be the neighbour's.
    let mut left = sides;
    if left.new.iter().any(|record| Region::of(&record.name).is_some()) {
        left = pairing.pair_regions(left, |region| format!("{:?} {}", region.file, region.function));
        left = pairing.pair_regions(left, |region| region.function.to_owned());
        left = pairing.pair_regions(left, |region| bare_name(region.function));
    }
    let left = pairing.pair_lambdas(left);

    let mut namesakes = FxHashMap::default();
    let left = pairing.pair_equals(left, |name| name, "", &mut namesakes);
    let left = pairing.pair_equals(left, stable_name, NEW_SUFFIX, &mut namesakes);

    let left =
        pairing.pair_equals(left, |name| without_versions(&stable_name(name)), NEW_VERSION, &mut namesakes);
    let left = pairing.pair_extended(left, |name| without_versions(&stable_name(name)));
    let left = pairing.pair_sole(left, |name| without_versions(&bare_name(name)), NEW_SIGNATURE);
    let left = pairing.pair_extended(left, |name| without_versions(&bare_name(name)));
    let left = pairing.pair_sole(left, family, NEW_INSTANCE);

    // Any of several that came may be one that went, so none may be worse than all of those.
    for (name, group) in grouped(left, |record| family(&record.name)) {
        let worst = worst_of(&group.old);
        if worst.is_some() && !group.new.is_empty() {
            pairing.doubts.push(Doubt::Overloads(name));
        }
        for new in group.new {
            pairing.added.push(Added { new, namesake: namesakes.get(&*new.name).copied().or(worst) });
        }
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

    /// Pairs the kernels of a key where just one name went and one came.
    fn pair_sole(
        &mut self,
        sides: Sides<'a>,
        key: impl Fn(&str) -> String,
        reason: &'static str,
    ) -> Sides<'a> {
        let has_one_name = |records: &[&Record]| {
            records.first().is_some_and(|first| records.iter().all(|record| record.name == first.name))
        };
        let mut left = Sides::default();
        for group in grouped(sides, |record| key(&record.name)).into_values() {
            if has_one_name(&group.old) && has_one_name(&group.new) {
                left.extend(self.pair_copies(group, reason));
            } else {
                left.extend(group);
            }
        }
        left
    }

    /// Pairs each old kernel with the one whose `spelling` is its own with more arguments at the end.
    fn pair_extended(&mut self, sides: Sides<'a>, spelling: impl Fn(&str) -> String) -> Sides<'a> {
        let old_names: FxHashSet<String> = sides.old.iter().map(|record| spelling(&record.name)).collect();
        let earlier_name = |symbol: &str| {
            let name = spelling(symbol);
            if old_names.contains(&name) {
                return name;
            }
            before_additions(&name).into_iter().find(|earlier| old_names.contains(earlier)).unwrap_or(name)
        };
        self.pair_sole(sides, earlier_name, NEW_ARGUMENT)
    }

    /// Pairs the regions of a function in order, where each side's are from one file.
    fn pair_regions(&mut self, sides: Sides<'a>, key: impl Fn(Region<'a>) -> String) -> Sides<'a> {
        let in_one_function = |records: &[&'a Record]| {
            let owner =
                |record: &'a Record| Region::of(&record.name).map(|region| (region.file, region.function));
            records.iter().all(|record| owner(record) == owner(records[0]))
        };
        let line = |symbol| Region::of(symbol).map(|region| region.position);
        let mut left = Sides::default();
        for (function, group) in grouped(sides, |record| Region::of(&record.name).map(&key)) {
            if function.is_some() && in_one_function(&group.old) && in_one_function(&group.new) {
                left.extend(self.pair_in_order(group, line, Numbering::Line));
            } else {
                left.extend(group);
            }
        }
        left
    }

    /// Pairs the lambdas of a function in order.
    fn pair_lambdas(&mut self, sides: Sides<'a>) -> Sides<'a> {
        let names = |records: &[&'a Record]| -> FxHashSet<&'a str> {
            records.iter().map(|record| &*record.name).filter(|name| may_name_lambda(name)).collect()
        };
        if names(&sides.old) == names(&sides.new) {
            return sides;
        }
        let ordinals = |symbol| lambda(symbol).map(|(_, ordinals)| ordinals);
        let mut left = Sides::default();
        for (family, group) in grouped(sides, |record| lambda(&record.name).map(|(family, _)| family)) {
            let places =
                |records| Vec::from_iter(sequence(records, ordinals).into_iter().map(|(place, _)| place));
            if family.is_some() && places(&group.old) != places(&group.new) {
                left.extend(self.pair_in_order(group, ordinals, Numbering::Ordinal));
            } else {
                left.extend(group);
            }
        }
        left
    }

    fn pair_in_order<Place: Ord>(
        &mut self,
        sides: Sides<'a>,
        place: impl Fn(&'a str) -> Place,
        numbering: Numbering,
    ) -> Sides<'a> {
        if sides.old.is_empty() || sides.new.is_empty() {
            return sides;
        }
        let mut old = sequence(&sides.old, &place);
        let mut new = sequence(&sides.new, &place);
        let Some(pairs) = align(&old, &new, numbering) else { return sides };
        if old.len() != new.len() {
            self.doubts.push(Doubt::Renumbered(bare_name(&new[0].1[0].name)));
        }
        let mut left = Sides::default();
        for (before, after) in pairs {
            let copies = Sides { old: take(&mut old[before].1), new: take(&mut new[after].1) };
            left.extend(self.pair_copies(copies, numbering.reason()));
        }
        left.old.extend(old.into_iter().flat_map(|(_, copies)| copies));
        left.new.extend(new.into_iter().flat_map(|(_, copies)| copies));
        left
    }

    /// Pairs kernels that nothing but their figures tells apart, and returns those left over.
    ///
    /// Equal ones go first, so one that changed stands out whatever the order. The rest go worst with
    /// worst, which finds a regression only if there is one however they are paired.
    fn pair_copies(&mut self, sides: Sides<'a>, reason: &'static str) -> Sides<'a> {
        let from_ir = |record: &Record| record.build.origin == Origin::Predicted;
        let made_by = |record: &Record| (from_ir(record), record.build.cov);
        let left = self.pair_by(sides, |record| (record.values.stored, made_by(record)), reason);
        // A new compiler changes the registers of every copy, and most often leaves their stacks as they were.
        let stack = |record: &Record| (record.values.stored.stack, record.values.stored.scratch);
        let left = self.pair_by(left, |record| (stack(record), made_by(record)), reason);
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
