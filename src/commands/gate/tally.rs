//! Turns the paired kernels of one target into changes.

use std::collections::{BTreeMap, BTreeSet};

use super::Case;
use super::judge::{Caveat, Difference, Judge, value};
use super::pairing::{Added, Doubt, Pair, Pairing};
use super::snapshot::Record;
use super::{Change, Kind, Metric, Rename, Value};
use crate::analysis::{Limits, Report};
use crate::needed::{Bound, Needed};

/// What has been found so far.
#[derive(Default)]
pub struct Tally {
    pub changes: Vec<Change>,
    pub renames: BTreeSet<Rename>,
    pub caveats: BTreeMap<Caveat, usize>,
    pub doubts: BTreeSet<Doubt>,
    pub compared: usize,
    /// The kernels that could only be held against the largest of several.
    pub compared_with_namesakes: usize,
}

impl Tally {
    pub fn of(pairing: Pairing<'_>, judge: &Judge<'_>, case: &Case<'_>) -> Self {
        let doubts = pairing.doubts.into_iter().collect();
        let mut tally = Self { compared: pairing.pairs.len(), doubts, ..Self::default() };
        for pair in &pairing.pairs {
            tally.add_pair(pair, judge, case);
        }
        tally.compared_with_namesakes = pairing.added.iter().filter(|added| added.namesake.is_some()).count();
        for added in &pairing.added {
            tally.check_budget(None, added.new, case);
            // A kernel may only seem to arrive or leave, if part of the other side was unreadable.
            if case.old_problems.is_empty() {
                tally.add_arrival(added, judge, case);
            }
        }
        for old in pairing.removed.into_iter().filter(|_| case.report.problems.is_empty()) {
            let (kind, metric) = (Kind::Removed, Metric::Scratch);
            let message = "is gone".into();
            tally.add(
                Difference { kind, metric, old: value(old, metric), new: Value::Absent, message },
                old,
                case,
            );
        }
        tally
    }

    pub fn merged(mut self, other: Self) -> Self {
        self.changes.extend(other.changes);
        self.renames.extend(other.renames);
        self.doubts.extend(other.doubts);
        for (caveat, count) in other.caveats {
            *self.caveats.entry(caveat).or_default() += count;
        }
        self.compared_with_namesakes += other.compared_with_namesakes;
        Self { compared: self.compared + other.compared, ..self }
    }

    fn add(&mut self, difference: Difference, record: &Record, case: &Case<'_>) -> &mut Change {
        let Difference { kind, metric, old, new, message } = difference;
        let found = record.within(case.report).filter(|_| kind != Kind::Removed);
        let position = self.changes.len();
        self.changes.push(Change {
            kind,
            name: record.name.clone(),
            target: record.build.target.clone(),
            metric,
            old,
            new,
            message,
            budget: None,
            source: found.map(|(unit, _)| unit.source.clone()),
            location: found
                .and_then(|(unit, kernel)| unit.program.as_ref()?[kernel.function?].location.clone()),
            cause: None,
            place: found.and(record.place),
        });
        &mut self.changes[position]
    }

    fn add_pair(&mut self, &Pair { old, new, reason }: &Pair<'_>, judge: &Judge<'_>, case: &Case<'_>) {
        let mut caveats = Vec::new();
        for mut difference in judge.compare(old, new, &mut caveats) {
            // The count that is gated takes in AGPRs, which other outputs show apart.
            let has_agprs =
                new.within(case.report).is_some_and(|(_, kernel)| kernel.reported.agprs > Some(0));
            if difference.metric == Metric::Vgprs && has_agprs {
                difference.message += ", AGPRs included";
            }
            self.add(difference, new, case);
        }
        for caveat in caveats {
            *self.caveats.entry(caveat).or_default() += 1;
        }
        self.check_budget(Some(old), new, case);
        if old.name != new.name {
            let target = new.build.target.clone();
            self.renames.insert(Rename {
                name: new.name.clone(),
                old_name: old.name.clone(),
                target,
                reason,
            });
        }
    }

    fn add_arrival(&mut self, &Added { new, namesake }: &Added<'_>, judge: &Judge<'_>, case: &Case<'_>) {
        let (kind, metric) = (Kind::Added, Metric::Scratch);
        let message = match new.values.scratch {
            0 => "is new".into(),
            bytes => format!("is new, with {bytes} bytes of scratch"),
        };
        self.add(
            Difference { kind, metric, old: Value::Absent, new: value(new, metric), message },
            new,
            case,
        );
        let is_accepted = namesake.is_some_and(|old| judge.arrival(old).is_some());
        if let Some(regression) =
            judge.arrival(new).filter(|_| !is_accepted && !is_accounted_for(new, case.report))
        {
            self.add(regression, new, case);
        }
        if case.settings.deny_new_scratch && new.values.scratch > namesake.map_or(0, |old| old.values.scratch)
        {
            let message = format!("is new and has {} bytes of scratch", new.values.scratch);
            let difference = Difference {
                kind: Kind::Regression,
                metric,
                old: Value::Absent,
                new: value(new, metric),
                message,
            };
            self.add(difference, new, case);
            return;
        }
        let against_namesake = namesake.into_iter().flat_map(|old| judge.compare(old, new, &mut Vec::new()));
        for mut worse in
            against_namesake.filter(|found| found.kind == Kind::Regression && found.metric == metric)
        {
            worse.message += ", against the largest of the old kernels of this name";
            self.add(worse, new, case);
        }
    }

    fn check_budget(&mut self, old: Option<&Record>, new: &Record, case: &Case<'_>) {
        let Some((unit, kernel)) = new.within(case.report) else { return };
        if case.budgets.is_empty() {
            return;
        }
        let limits = Limits::of(case.budgets, &kernel.name, &unit.target);
        let mut excesses = Vec::new();
        for (metric, bytes, limit) in [
            (Metric::Scratch, kernel.reported.scratch_bytes, limits.scratch_bytes),
            (Metric::Lds, kernel.lds_bytes(), limits.lds_bytes),
        ] {
            if let Some(limit) = limit.filter(|&limit| bytes > limit) {
                excesses.push((
                    metric,
                    bytes,
                    limit,
                    format!("{metric} of {bytes} bytes is over the budget of {limit}"),
                ));
            }
        }
        for excess in limits.exceeded_counts(kernel) {
            excesses.push((excess.count.into(), excess.amount.into(), excess.limit.into(), excess.message));
        }
        for (metric, amount, limit, message) in excesses {
            let old = old.map_or(Value::Absent, |old| value(old, metric));
            let difference =
                Difference { kind: Kind::Regression, metric, old, new: Value::Amount(amount), message };
            self.add(difference, new, case).budget = Some(limit);
        }
    }
}

/// Whether known frames make up all of a large size, which therefore holds no guess.
fn is_accounted_for(record: &Record, report: &Report) -> bool {
    let exact = Needed { bytes: record.values.scratch, bound: Bound::Exact };
    !record.is_dynamic() && record.within(report).is_some_and(|(_, kernel)| kernel.needed == exact)
}
