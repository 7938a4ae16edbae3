//! The changes between two sides, and whether they pass.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::judge::{Caveat, Judge};
use super::options::is_usual;
use super::tally::Tally;
use super::targets::{self, Targets};
use super::{Case, Change, Kind, Rename, Row, Rows, cause, remarks};
use crate::analysis::Metric;
use crate::names::quoted;
use crate::support::note::{Note, NoteKind};
use crate::support::phrase::and_more;
use crate::support::problem::{Problem, ProblemKind};
use crate::target::Target;

#[derive(Debug, Default)]
pub struct Verdict {
    /// Regressions first, then by name, metric and target.
    pub changes: Vec<Change>,
    /// All the figures of the kernels that regressed.
    pub rows: Vec<Row>,
    pub renames: Vec<Rename>,
    /// What differs between the toolchains, and what could therefore not be compared.
    pub notes: Vec<Note>,
    /// Why the comparison is incomplete.
    pub problems: Vec<Problem>,
    /// The number of kernels found on both sides.
    pub compared: usize,
    pub gated: BTreeSet<Metric>,
    /// Whether a figure changed that is not among `changes`.
    pub has_ungated_changes: bool,
    /// False if the old side lacks figures that the new one has, which may then have changed unseen.
    pub saw_every_figure: bool,
    /// Whether a kernel of the new side has a frame whose size its code does not show.
    pub has_hidden_frames: bool,
    pub ratchet: bool,
    /// The baseline that was brought up to date, which accepts every change but an exceeded budget.
    pub updated: Option<String>,
}

impl Verdict {
    pub fn count(&self, kind: Kind) -> usize {
        self.changes.iter().filter(|change| change.kind == kind).count()
    }

    /// Whether `change` makes the gate fail.
    pub fn fails_on(&self, change: &Change) -> bool {
        let refused = change.kind == Kind::Regression || (change.kind == Kind::Improvement && self.ratchet);
        change.budget.is_some() || (refused && self.updated.is_none())
    }

    /// Whether the comparison is complete, and nothing in it fails.
    pub fn passes(&self) -> bool {
        self.problems.is_empty() && !self.fails()
    }

    pub fn fails(&self) -> bool {
        self.changes.iter().any(|change| self.fails_on(change))
    }
}

fn rows_of_regressions(case: &Case<'_>, changes: &[Change]) -> Vec<Row> {
    let regressions = changes.iter().filter(|change| change.kind == Kind::Regression);
    let places = BTreeSet::from_iter(regressions.filter_map(|change| change.place));
    if places.is_empty() {
        return Vec::new();
    }
    let mut rows = Rows::between(case.old, case.new).changed;
    rows.retain(|row| {
        row.old.is_some()
            && row.new.as_ref().and_then(|new| new.place).is_some_and(|place| places.contains(&place))
    });
    rows
}

pub fn verdict(case: &Case<'_>) -> Verdict {
    let gated = case.settings.gated();
    let Targets { vanished: left, pairings } = targets::pair(case.old, case.new);
    let judge = Judge { settings: case.settings, gated: &gated };
    let parts: Vec<_> = pairings.into_par_iter().map(|pairing| Tally::of(pairing, &judge, case)).collect();
    let tally = parts.into_iter().fold(Tally::default(), Tally::merged);

    let mut problems = [case.old_problems, &case.report.problems].concat();
    if problems.is_empty() {
        problems.extend(left.into_iter().filter_map(|target| vanished(target, case)));
        problems.extend(unchecked(case, &gated, &tally.caveats));
    }
    let mut notes = case.old.differences_in_toolchain(case.new);
    if !tally.ungated.is_empty() {
        notes.push(NoteKind::Comparison.note(tally.ungated.line()));
    }
    for (&caveat, &count) in &tally.caveats {
        notes.push(NoteKind::Comparison.note(remarks::on_caveat(caveat, count, case.settings)));
    }
    notes.extend(tally.doubts.iter().map(|doubt| NoteKind::Comparison.note(remarks::on_doubt(doubt))));
    notes.extend(case.report.notes.iter().cloned().chain(case.report.notes_on_units()));
    if tally.compared + tally.compared_with_namesakes == 0 && problems.is_empty() && !case.updating {
        let cause = "it has no kernel in common with the new build, so nothing was compared; \
                     if they were all replaced on purpose, record them with `gate --update`";
        problems.push(ProblemKind::Unchecked.at(case.old_name, cause));
    }

    let mut changes = tally.changes;
    // A regression is the clearer answer, and an update accepts the new code.
    if !case.updating && changes.iter().all(|change| change.kind != Kind::Regression) {
        problems.extend(hidden_growth(&tally.with_new_hidden_frames));
    }
    cause::add_to(&mut changes, case.report, case.options);
    changes.par_sort_by(|one, other| order(one).cmp(&order(other)));
    Verdict {
        rows: rows_of_regressions(case, &changes),
        changes,
        renames: tally.renames.into_iter().collect(),
        notes,
        problems,
        compared: tally.compared,
        gated,
        has_ungated_changes: !tally.ungated.is_empty(),
        saw_every_figure: case.old.records.iter().all(|record| record.values.is_detailed()),
        has_hidden_frames: case.new.records.iter().any(|record| record.values.hidden_frames.is_some()),
        ratchet: case.settings.ratchet,
        updated: None,
    }
}

fn order(change: &Change) -> impl Ord {
    (
        change.kind,
        &change.name,
        change.metric,
        change.budget,
        &change.target,
        change.old,
        change.new,
        &change.source,
    )
}

fn vanished(target: &Target, case: &Case<'_>) -> Option<Problem> {
    let filtered_out = !case.options.filter.kernels.is_empty()
        && case.report.units.iter().any(|unit| unit.target == *target);
    let message = format!(
        "the new build has no kernel for {target}; choose the targets to gate with --target, \
         or record a new baseline if it was dropped on purpose"
    );
    (!filtered_out).then(|| ProblemKind::Unchecked.at(case.old_name, message))
}

fn hidden_growth(kernels: &BTreeSet<Arc<str>>) -> Option<Problem> {
    let first = quoted(kernels.first()?);
    Some(Problem::new(
        ProblemKind::Unchecked,
        format!(
            "cannot tell whether the stack grew in {first}{}: a callee changed whose frame the code does not show; \
         build with -fstack-size-section, or accept the change with `gate --update`",
            and_more(kernels.len() - 1)
        ),
    ))
}

/// What was asked for and could not be done.
fn unchecked(case: &Case<'_>, gated: &BTreeSet<Metric>, caveats: &BTreeMap<Caveat, usize>) -> Vec<Problem> {
    let mut causes = Vec::new();
    if case.old.is_empty() && !case.updating {
        causes
            .push("it has no kernel that --kernel and --target select; `gate --update` adds them".to_owned());
    }
    let lacking = case.new.lacking(gated);
    for &metric in gated.iter().filter(|&&metric| case.settings.asks_for(metric)) {
        let name = metric.name();
        if lacking.contains(&metric) {
            causes.push(format!(
                "cannot gate {name}: the new build does not tell it; pass compiled code, --measure or --ignore {name}"
            ));
        } else if !is_usual(metric) && caveats.contains_key(&Caveat::OnlyInNew(metric)) && !case.updating {
            causes
                .push(format!("cannot gate {name}: it is not recorded here; record it with `gate --update`"));
        }
    }
    causes.into_iter().map(|cause| ProblemKind::Unchecked.at(case.old_name, cause)).collect()
}
