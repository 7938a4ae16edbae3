//! Matches kernels that are named by their place in a function: OpenMP regions by line, lambdas by ordinal.
//!
//! Adding or removing one renames those after it, but keeps their order.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use super::snapshot::{Record, worst_of};

/// Past this many candidate pairs, names decide.
const MOST_CANDIDATES: usize = 1 << 20;

/// What a kernel's name says of its place.
#[derive(Clone, Copy)]
pub enum Numbering {
    /// An OpenMP region is named by its source line.
    Line,
    /// A lambda is named by how many come before it.
    Ordinal,
}

impl Numbering {
    /// Why two kernels that were matched in this way are taken for one.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Line => "the OpenMP region at the same place in its function",
            Self::Ordinal => "the lambda at the same place in its function",
        }
    }
}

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
pub fn align<Place: Eq>(
    old: &Sequence<'_, Place>,
    new: &Sequence<'_, Place>,
    numbering: Numbering,
) -> Option<Vec<(usize, usize)>> {
    let pairs = old.len().min(new.len());
    let most_skipped = old.len().abs_diff(new.len());
    if pairs.saturating_mul(most_skipped) > MOST_CANDIDATES {
        return None;
    }
    let positions = |pair: usize, skipped: usize| {
        if old.len() < new.len() { (pair, pair + skipped) } else { (pair + skipped, pair) }
    };
    // The most evidence for the first so many pairs, with at most so many of the longer side skipped.
    let mut best = vec![vec![0; most_skipped + 1]];
    for pair in 0..pairs {
        let extend = |most: &mut u64, (skipped, so_far): (usize, &u64)| {
            let (before, after) = positions(pair, skipped);
            let has_stayed = old[before].0 == new[after].0;
            *most = (*most).max(so_far + evidence(&old[before].1, &new[after].1, has_stayed, numbering));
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
///
/// The weights are empirical, and only their order matters: the same scratch, then the same line, then the same
/// ordinal or other figures, then no shrinking.
fn evidence(old: &[&Record], new: &[&Record], has_stayed: bool, numbering: Numbering) -> u64 {
    /// Outweighs any number of kernels without scratch, which all look alike.
    const SAME_SCRATCH: u64 = 1 << 32;
    const SAME_LINE: u64 = 4;
    /// After a lambda is inserted, its ordinal passes to the newcomer. A line number seldom does that.
    const SAME_ORDINAL: u64 = 2;
    const SAME_FIGURES: u64 = 2;
    const GROWTH: u64 = 1;

    let (Some(old), Some(new)) = (worst_of(old), worst_of(new)) else { return 0 };
    let old = old.values.stored;
    let new = new.values.stored;
    let (of_figures, of_ordinal) = match old.scratch.cmp(&new.scratch) {
        Ordering::Equal if old.scratch > 0 => (SAME_SCRATCH, 0),
        Ordering::Equal if old == new => (SAME_FIGURES, SAME_ORDINAL),
        Ordering::Equal if old.stack >= new.stack => (0, SAME_ORDINAL),
        Ordering::Equal | Ordering::Less => (GROWTH, SAME_ORDINAL),
        Ordering::Greater => (0, 0),
    };
    match numbering {
        _ if !has_stayed => of_figures,
        Numbering::Line => of_figures + SAME_LINE,
        Numbering::Ordinal => of_figures + of_ordinal,
    }
}
