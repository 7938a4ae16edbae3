//! Matches kernels that are named by their place in a function: OpenMP regions by line, lambdas by ordinal.
//!
//! Adding or removing one renames those after it, but keeps their order.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use super::snapshot::{Record, worst_of};

/// Past this many candidate pairs, names decide.
const MOST_CANDIDATES: usize = 1 << 20;

/// The copies of the kernel at each place, in order.
pub type Sequence<'a, Place> = Vec<(Place, Vec<&'a Record>)>;

pub fn sequence<'a, Place: Ord>(
    records: &[&'a Record],
    place: impl Fn(&'a str) -> Place,
) -> Sequence<'a, Place> {
    let mut places: BTreeMap<Place, Vec<&Record>> = BTreeMap::new();
    for record in records {
        places.entry(place(&record.name)).or_default().push(record);
    }
    places.into_iter().collect()
}

/// The positions of the likeliest pairs that keep the order and leave none of the shorter side over.
///
/// An ordinal stays in use whatever was inserted, so an equal one says less than an equal line does.
pub fn align<Place: Eq>(
    old: &Sequence<'_, Place>,
    new: &Sequence<'_, Place>,
    by_line: bool,
) -> Option<Vec<(usize, usize)>> {
    let (pairs, most_skipped) = (old.len().min(new.len()), old.len().abs_diff(new.len()));
    if pairs.saturating_mul(most_skipped) > MOST_CANDIDATES {
        return None;
    }
    let positions = |pair: usize, skipped: usize| match old.len() < new.len() {
        true => (pair, pair + skipped),
        false => (pair + skipped, pair),
    };
    // The most evidence for the first so many pairs, with at most so many of the longer side skipped.
    let mut best = vec![vec![0; most_skipped + 1]];
    for pair in 0..pairs {
        let extend = |most: &mut u64, (skipped, so_far): (usize, &u64)| {
            let (before, after) = positions(pair, skipped);
            let has_stayed = old[before].0 == new[after].0;
            *most = (*most).max(so_far + evidence(&old[before].1, &new[after].1, has_stayed, by_line));
            Some(*most)
        };
        best.push(best[pair].iter().enumerate().scan(0, extend).collect());
    }
    let mut skipped = most_skipped;
    let trace = |pair: usize| {
        let row = &best[pair + 1];
        skipped = row.partition_point(|&evidence| evidence < row[skipped]);
        positions(pair, skipped)
    };
    Some((0..pairs).rev().map(trace).collect())
}

/// How strongly two kernels seem to be one. Other things being equal, growth is not explained away.
fn evidence(old: &[&Record], new: &[&Record], has_stayed: bool, by_line: bool) -> u64 {
    /// Outweighs any number of kernels without scratch, which all look alike.
    const SAME_SCRATCH: u64 = 1 << 32;
    let (Some(old), Some(new)) = (worst_of(old), worst_of(new)) else { return 0 };
    let (old, new) = (old.values, new.values);
    let (of_figures, of_ordinal) = match old.scratch.cmp(&new.scratch) {
        Ordering::Equal if old.scratch > 0 => (SAME_SCRATCH, 0),
        Ordering::Equal if old.stack >= new.stack => (2 * u64::from(old == new), 2),
        Ordering::Equal | Ordering::Less => (1, 2),
        Ordering::Greater => (0, 0),
    };
    of_figures + u64::from(has_stayed) * if by_line { 4 } else { of_ordinal }
}
