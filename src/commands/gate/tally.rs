//! Turns the paired kernels of one target into changes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Case;
use super::broken;
use super::judge::{Caveat, Difference, Judge, value};
use super::pairing::{Added, Doubt, Pair, Pairing};
use super::snapshot::Record;
use super::ungated::Ungated;
use super::{Change, Kind, Rename, Value};
use crate::analysis::Metric;
use crate::analysis::{Excess, Limits, Report};
use crate::commands::lint::Finding;
use crate::needed::{Bound, Needed};

/// What has been found so far.
#[derive(Default)]
pub struct Tally {
    pub changes: Vec<Change>,
    pub renames: BTreeSet<Rename>,
    pub caveats: BTreeMap<Caveat, usize>,
    pub doubts: BTreeSet<Doubt>,
    pub ungated: Ungated,
    /// The kernels whose stack may have grown unseen, as code below them changed that does not show its frame.
    pub with_new_hidden_frames: BTreeSet<Arc<str>>,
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
        if case.report.problems.is_empty() {
            for old in pairing.removed {
                let metric = Metric::Scratch;
                let gone = Difference {
                    kind: Kind::Removed,
                    metric,
                    old: value(old, metric),
                    new: Value::Absent,
                    message: "is gone".into(),
                };
                tally.add(gone, old, case);
            }
        }
        tally
    }

    pub fn merged(mut self, other: Self) -> Self {
        self.changes.extend(other.changes);
        self.renames.extend(other.renames);
        self.doubts.extend(other.doubts);
        self.with_new_hidden_frames.extend(other.with_new_hidden_frames);
        self.ungated.absorb(other.ungated);
        for (caveat, count) in other.caveats {
            *self.caveats.entry(caveat).or_default() += count;
        }
        self.compared_with_namesakes += other.compared_with_namesakes;
        Self { compared: self.compared + other.compared, ..self }
    }

    fn add(&mut self, difference: Difference, record: &Record, case: &Case<'_>) -> &mut Change {
        let Difference { kind, metric, old, new, message } = difference;
        let found = if kind == Kind::Removed { None } else { record.within(case.report) };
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
        let mut differences = judge.compare(old, new, &mut caveats);
        if is_stub(new, case.report) {
            differences.retain(|difference| difference.kind == Kind::Improvement);
        }
        self.ungated.add(old, new, &differences);
        let errors = new_errors(Some(old), new, case);
        if judge.may_miss_growth(old, new) {
            self.with_new_hidden_frames.insert(new.name.clone());
        }
        // An error already says how large its figure has become.
        differences
            .retain(|difference| errors.iter().all(|error| broken::metric_of(error) != difference.metric));
        for difference in differences {
            self.add(difference, new, case);
        }
        self.add_errors(Some(old), new, &errors, case);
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
        let message = match new.values.stored.scratch {
            0 => "is new".into(),
            bytes => format!("is new, with {bytes} bytes of scratch"),
        };
        self.add(Difference::of_new(Kind::Added, Metric::Scratch, new, message), new, case);
        self.add_errors(None, new, &new_errors(namesake, new, case), case);
        if is_stub(new, case.report) {
            return;
        }
        let is_accepted = namesake.is_some_and(|old| judge.dynamic_arrival(old).is_some());
        if let Some(regression) = judge.dynamic_arrival(new)
            && !is_accepted
            && !is_accounted_for(new, case.report)
        {
            self.add(regression, new, case);
        }
        let budget = Limits::of(case.budgets, &new.name, &new.build.target).get(Metric::Scratch);
        let is_over_budget = budget.is_some_and(|budget| new.values.stored.scratch > budget);
        if let Some(regression) = judge.scratch_arrival(new, namesake)
            && !is_over_budget
        {
            self.add(regression, new, case);
        }
    }

    fn add_errors(&mut self, old: Option<&Record>, new: &Record, errors: &[&Finding], case: &Case<'_>) {
        for error in errors {
            let metric = broken::metric_of(error);
            let mut message = format!("{} [{}]", error.message, error.rule);
            if old.is_some_and(|old| !old.values.is_detailed()) {
                message += "; the baseline does not record whether it did before";
            }
            let old = old.map_or(Value::Absent, |old| value(old, metric));
            let amount = new.within(case.report).and_then(|(_, kernel)| metric.amount(kernel));
            let difference = Difference {
                kind: Kind::Regression,
                metric,
                old,
                new: amount.map_or(Value::Absent, Value::Amount),
                message,
            };
            let change = self.add(difference, new, case);
            if error.location.is_some() {
                change.location.clone_from(&error.location);
            }
        }
    }

    fn check_budget(&mut self, old: Option<&Record>, new: &Record, case: &Case<'_>) {
        let Some((unit, kernel)) = new.within(case.report) else { return };
        for excess in Limits::of(case.budgets, &kernel.name, &unit.target).exceeded_by(kernel) {
            let Excess { metric, amount, limit, message } = excess;
            let old = old.map_or(Value::Absent, |old| value(old, metric));
            let difference =
                Difference { kind: Kind::Regression, metric, old, new: Value::Amount(amount), message };
            self.add(difference, new, case).budget = Some(limit);
        }
    }
}

/// The errors of `new` that `old` did not have.
fn new_errors<'a>(old: Option<&Record>, new: &Record, case: &Case<'a>) -> Vec<&'a Finding> {
    let errors = new.place.and_then(|place| case.new.errors.get(&place)).into_iter().flatten();
    let known = old.map(|old| old.values.failures).unwrap_or_default();
    errors.filter(|error| known.names().all(|name| name != error.rule)).collect()
}

/// A stub only reports that it must not be called, so its figures cost nothing.
fn is_stub(record: &Record, report: &Report) -> bool {
    record.within(report).is_some_and(|(_, kernel)| kernel.is_stub)
}

/// Whether known frames make up all of a large size, which therefore holds no guess.
fn is_accounted_for(record: &Record, report: &Report) -> bool {
    let exact = Needed { bytes: record.values.stored.scratch, bound: Bound::Exact };
    !record.is_dynamic() && record.within(report).is_some_and(|(_, kernel)| kernel.needed == exact)
}
