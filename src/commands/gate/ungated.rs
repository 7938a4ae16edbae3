//! Figures that changed without failing or being listed, so that "no changes" is said only when it is true.

use std::collections::BTreeMap;

use super::judge::{Difference, like};
use super::snapshot::Record;
use super::values::counts;
use crate::analysis::Metric;
use crate::needed::Bound;
use crate::support::phrase::count;

/// By metric and by whether it rose, the old and the new amount of each kernel.
#[derive(Debug, Default)]
pub struct Ungated(BTreeMap<(Metric, bool), Vec<(u64, u64)>>);

impl Ungated {
    pub(super) fn add(&mut self, old: &Record, new: &Record, listed: &[Difference]) {
        let new = &like(old, new);
        // Without a hidden stack, the needed stack only repeats scratch.
        let has_hidden_stack = old.has_hidden_stack() || new.has_hidden_stack();
        // A lower bound that falls says nothing about the need.
        let is_need_unknown =
            new.values.needed_bound == Bound::AtLeast && old.values.needed_bound != Bound::AtLeast;
        let telling =
            counts().filter(|&metric| metric != Metric::Needed || (has_hidden_stack && !is_need_unknown));
        let amounts = telling.filter_map(|metric| {
            Some((metric, old.values.get(metric)?.into(), new.values.get(metric)?.into()))
        });
        // Across toolchains, equal stacks can have different sizes, and a note says so.
        let scratch = (Metric::Scratch, old.values.stored.scratch, new.values.stored.scratch);
        for (metric, before, after) in amounts.chain((old.build == new.build).then_some(scratch)) {
            if before != after && listed.iter().all(|difference| difference.metric != metric) {
                self.0.entry((metric, after > before)).or_default().push((before, after));
            }
        }
    }

    pub(super) fn absorb(&mut self, other: Self) {
        for (key, amounts) in other.0 {
            self.0.entry(key).or_default().extend(amounts);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// One line, with the largest change in each figure.
    pub(super) fn line(&self) -> String {
        let part = |(&(metric, rose), amounts): (&(Metric, bool), &Vec<(u64, u64)>)| {
            let largest = amounts.iter().max_by_key(|&&(before, after)| (before.abs_diff(after), before));
            let (before, after) = largest.copied().unwrap_or_default();
            let direction = if rose { "up" } else { "down" };
            let kernels = count(amounts.len(), "kernel");
            let lead = if amounts.len() > 1 { "at most " } else { "" };
            format!("{metric} {direction} in {kernels} ({lead}{before} to {after}{})", metric.figure().unit)
        };
        format!("changed, and not gated: {}", Vec::from_iter(self.0.iter().map(part)).join("; "))
    }
}
