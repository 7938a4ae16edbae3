//! A row for each kernel whose figures differ between two sides. `diff` lists them all, and the gate its regressions.

use std::cmp::Reverse;
use std::sync::Arc;

use super::judge::{like, value};
use super::snapshot::Record;
use super::{Snapshot, Value, targets};
use crate::analysis::{Kernel, Metric, Report, Unit};
use crate::target::Target;

/// What is compared, in the order in which a change for the worse matters.
pub const COMPARED: [Metric; Metric::LIMITED.len()] = {
    let mut metrics = *Metric::LIMITED.first_chunk().unwrap();
    // Registers and LDS matter through the waves that they cost.
    metrics.swap(Metric::Lds as usize, Metric::Occupancy as usize);
    metrics
};

#[derive(Debug, Default)]
pub struct Rows {
    /// Worst change first.
    pub changed: Vec<Row>,
    /// The kernels that both sides have, changed or not.
    pub compared: usize,
    /// Those among them whose symbols differ.
    pub renamed: usize,
}

#[derive(Debug)]
pub struct Row {
    /// On the new side, if it has the kernel.
    pub name: Arc<str>,
    pub target: Target,
    pub old: Option<Side>,
    pub new: Option<Side>,
}

/// A kernel on one side.
#[derive(Debug)]
pub struct Side {
    pub name: Arc<str>,
    /// In the order of [`COMPARED`].
    values: [Value; COMPARED.len()],
    pub is_estimate: bool,
    pub code_bytes: Option<u64>,
    /// The positions of its unit and of itself, unless it is from a baseline.
    pub place: Option<(usize, usize)>,
}

/// What became of a kernel, in the order in which rows are listed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Trend {
    /// In the figure that matters most among those that changed.
    Worse,
    Better,
    /// In the size of its code alone.
    Resized,
    Added,
    Removed,
}

impl Side {
    fn of(record: &Record) -> Self {
        Self {
            name: record.name.clone(),
            values: COMPARED.map(|metric| value(record, metric)),
            is_estimate: record.values.stored.is_estimate,
            code_bytes: record.code_bytes,
            place: record.place,
        }
    }

    pub fn value(&self, metric: Metric) -> Value {
        COMPARED.iter().position(|&compared| compared == metric).map_or(Value::Absent, |at| self.values[at])
    }

    pub fn within<'a>(&self, report: &'a Report) -> Option<(&'a Unit, &'a Kernel)> {
        report.at(self.place?)
    }
}

impl Row {
    fn of_pair(old: &Record, new: &Record) -> Self {
        let mut before = Side::of(old);
        for (&metric, value) in COMPARED.iter().zip(&mut before.values) {
            if old.values.predates_correction_of(metric) {
                *value = Value::Absent;
            }
        }
        Self { old: Some(before), ..Self::of_added(&like(old, new)) }
    }

    fn of_added(new: &Record) -> Self {
        Self { name: new.name.clone(), target: new.build.target.clone(), old: None, new: Some(Side::of(new)) }
    }

    fn of_removed(old: &Record) -> Self {
        Self { name: old.name.clone(), target: old.build.target.clone(), old: Some(Side::of(old)), new: None }
    }

    /// Its old and new amount, if both are known and differ.
    pub fn change(&self, metric: Metric) -> Option<(u64, u64)> {
        let old = self.old.as_ref()?.value(metric).amount()?;
        let new = self.new.as_ref()?.value(metric).amount()?;
        (old != new).then_some((old, new))
    }

    pub fn code_change(&self) -> Option<(u64, u64)> {
        let old = self.old.as_ref()?.code_bytes?;
        let new = self.new.as_ref()?.code_bytes?;
        (old != new).then_some((old, new))
    }

    /// `None` if nothing changed.
    pub fn trend(&self) -> Option<Trend> {
        self.rank().map(|(trend, ..)| trend)
    }

    /// Its trend, the figure that decides that, and by how much.
    fn rank(&self) -> Option<(Trend, usize, Reverse<u64>)> {
        let scratch = |side: &Side| Reverse(side.value(Metric::Scratch).amount().unwrap_or(0));
        match (&self.old, &self.new) {
            (None, Some(new)) => return Some((Trend::Added, 0, scratch(new))),
            (Some(old), None) => return Some((Trend::Removed, 0, scratch(old))),
            _ => {}
        }
        for (position, &metric) in COMPARED.iter().enumerate() {
            if let Some((old, new)) = self.change(metric) {
                let trend = if metric.is_worse(new, old) { Trend::Worse } else { Trend::Better };
                return Some((trend, position, Reverse(old.abs_diff(new))));
            }
        }
        self.code_change().map(|(old, new)| (Trend::Resized, 0, Reverse(old.abs_diff(new))))
    }
}

impl Rows {
    pub fn between(old: &Snapshot, new: &Snapshot) -> Self {
        let mut rows = Self::default();
        for pairing in targets::pair(old, new).pairings {
            rows.compared += pairing.pairs.len();
            rows.renamed += pairing.pairs.iter().filter(|pair| pair.old.name != pair.new.name).count();
            let pairs = pairing.pairs.iter().map(|pair| Row::of_pair(pair.old, pair.new));
            rows.changed.extend(pairs.filter(|row| row.trend().is_some()));
            rows.changed.extend(pairing.added.iter().map(|added| Row::of_added(added.new)));
            rows.changed.extend(pairing.removed.iter().map(|old| Row::of_removed(old)));
        }
        rows.changed.sort_by_cached_key(|row| (row.rank(), row.name.clone(), row.target.clone()));
        rows
    }

    pub fn count(&self, trend: Trend) -> usize {
        self.changed.iter().filter(|row| row.trend() == Some(trend)).count()
    }
}

impl Trend {
    pub const ALL: [Self; 5] = [Self::Worse, Self::Better, Self::Resized, Self::Added, Self::Removed];

    pub fn word(self) -> &'static str {
        match self {
            Self::Worse => "worse",
            Self::Better => "better",
            Self::Resized => "resized",
            Self::Added => "added",
            Self::Removed => "removed",
        }
    }
}
