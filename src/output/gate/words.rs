//! A gate's verdict in the words that every format shares.

use std::borrow::Cow;
use std::collections::BTreeSet;

use crate::commands::gate::{Cause, Change, Kind, Rename, Verdict};
use crate::names::{demangle, display_name, heading_name};
use crate::support::group::grouped;
use crate::support::phrase::{abridged, count};
use crate::target::Target;

/// Of a long call path, this many functions at each end are shown.
const PATH_ENDS: usize = 3;

/// One change, and the targets on which it is the same.
pub struct Folded<'a> {
    pub change: &'a Change,
    pub targets: Vec<&'a Target>,
}

impl Folded<'_> {
    pub fn target_list(&self) -> String {
        let mut names: Vec<String> = self.targets.iter().map(|target| target.to_string()).collect();
        names.dedup();
        names.join(", ")
    }
}

/// The changes of one kind, each said once.
pub fn folded(verdict: &Verdict, kind: Kind) -> Vec<Folded<'_>> {
    let of_kind = verdict.changes.iter().filter(|change| change.kind == kind);
    let groups = grouped(of_kind, |&change| (&change.name, &change.message)).into_iter();
    groups
        .map(|same| Folded { change: same[0], targets: same.iter().map(|change| &change.target).collect() })
        .collect()
}

/// The notes and the renames.
pub fn remarks(verdict: &Verdict) -> Vec<String> {
    verdict.notes.iter().map(ToString::to_string).chain(rename_lines(verdict, false)).collect()
}

/// Many renames would bury a regression, so they are counted by their reason.
pub fn rename_lines(verdict: &Verdict, all: bool) -> Vec<String> {
    const MOST_NAMED: usize = 3;
    if all || each_rename(verdict).nth(MOST_NAMED).is_none() {
        return each_rename(verdict).collect();
    }
    let line = |same: Vec<&Rename>| {
        let names = BTreeSet::from_iter(same.iter().map(|rename| &rename.name));
        format!("matched as a rename in {}: {}", count(names.len(), "kernel"), same[0].reason)
    };
    grouped(&verdict.renames, |rename| rename.reason).into_iter().map(line).collect()
}

/// Each rename as a sentence, said once for all its targets.
fn each_rename(verdict: &Verdict) -> impl Iterator<Item = String> {
    let same = |one: &Rename, other: &Rename| (&one.name, &one.old_name) == (&other.name, &other.old_name);
    verdict.renames.chunk_by(same).map(|renames| {
        let Rename { name, old_name, reason, .. } = &renames[0];
        let (old, new) = match (heading_name(old_name), heading_name(name)) {
            (old, new) if old == new && new != demangle(name) => {
                return format!("`{new}` is matched with its earlier launcher: {reason}");
            }
            (old, new) if old == new => (Cow::from(&**old_name), Cow::from(&**name)),
            readable => readable,
        };
        format!("`{new}` is matched with `{old}` as a rename: {reason}")
    })
}

/// A cause on one line, with its call path and place.
pub fn cause_line(cause: &Cause) -> String {
    let path = abridged(cause.path.iter().map(|symbol| display_name(symbol)).collect(), PATH_ENDS, 0);
    let place = cause.location.as_ref().map(|location| format!(", at {location}")).unwrap_or_default();
    let path = if path.len() > 1 { format!(", on the path `{}`", path.join(" → ")) } else { String::new() };
    format!("{}{path}{place}", cause.sentence())
}

/// The outcome in a word, and the counts behind it.
pub fn summary(verdict: &Verdict) -> (&'static str, String) {
    let outcome = match (verdict.problems.is_empty(), verdict.fails()) {
        (false, _) => "Incomplete",
        (true, true) => "Failed",
        (true, false) if verdict.count(Kind::Regression) > 0 => "Accepted",
        (true, false) => "Passed",
    };
    let counts =
        [Kind::Regression, Kind::Improvement, Kind::Growth, Kind::Added, Kind::Removed].map(|kind| {
            match verdict.count(kind) {
                0 => None,
                number if kind <= Kind::Improvement => Some(count(number, kind.name())),
                number if kind == Kind::Growth => Some(format!("{number} with more spills")),
                number => Some(format!("{number} {}", kind.name())),
            }
        });
    let listed = Vec::from_iter(counts.into_iter().flatten()).join(", ");
    let listed = match listed.as_str() {
        "" if verdict.has_ungated_changes => "nothing that is gated changed",
        "" if !verdict.saw_every_figure => "no changes in what the baseline records",
        "" if verdict.has_hidden_frames => "no changes in what the machine code shows",
        "" => "no changes",
        listed => listed,
    };
    (outcome, format!("{listed}; {} compared", count(verdict.compared, "kernel")))
}

/// What was done to the baseline, or should be.
pub fn advice(verdict: &Verdict) -> Option<String> {
    let failing = |kind| {
        verdict
            .changes
            .iter()
            .any(|change| change.kind == kind && change.budget.is_none() && verdict.fails_on(change))
    };
    match &verdict.updated {
        Some(file) if verdict.fails() => Some(format!("Updated {file}, but a budget is still exceeded.")),
        Some(file) => Some(format!("Updated {file}, which accepts these figures.")),
        None if !verdict.problems.is_empty() => None,
        None if failing(Kind::Regression) => {
            Some("`scratchlint why` explains a kernel; --update accepts the figures into a baseline.".into())
        }
        None if failing(Kind::Improvement) => {
            Some("The ratchet is on: record the improvements with --update.".into())
        }
        None => None,
    }
}
