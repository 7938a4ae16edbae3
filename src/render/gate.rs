//! A gate's verdict as a table and as JSON.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;

use super::Format;
use super::context::{UnitJson, write_assumptions};
use super::diagnostics::LocationJson;
use super::json::write_document;
use super::terminal::{BAD, CAUTION, FAINT, GOOD, STRONG, inert, paint, shorten, width, wrap};
use crate::analysis::Report;
use crate::gate::{Cause, Change, Kind, Metric, Rename, Snapshot, Verdict};
use crate::need::CauseKind;
use crate::phrase::{abridged, count};
use crate::problem::Problem;
use crate::symbol::{brief, demangle, quoted};
use crate::target::Target;

const SHOWN_REGRESSIONS: usize = 50;
const SHOWN_OTHERS: usize = 10;
/// Of a long call path, this many functions at each end are shown.
const PATH_ENDS: usize = 3;

pub fn json(verdict: &Verdict, report: &Report, out: &mut dyn Write) -> io::Result<()> {
    #[derive(Serialize)]
    struct Entry<'a> {
        #[serde(flatten)]
        change: &'a Change,
        demangled: Cow<'a, str>,
        location: Option<LocationJson<'a>>,
        cause: Option<CauseJson<'a>>,
    }
    #[derive(Serialize)]
    struct CauseJson<'a> {
        kind: Option<CauseKind>,
        message: String,
        path: &'a [String],
        location: Option<LocationJson<'a>>,
    }
    #[derive(Serialize)]
    struct Body<'a> {
        passed: bool,
        compared: usize,
        gated: Vec<Metric>,
        changes: Vec<Entry<'a>>,
        renames: &'a [Rename],
        notes: &'a [String],
        updated: Option<&'a str>,
        inputs: Vec<UnitJson<'a>>,
    }
    fn entry(change: &Change) -> Entry<'_> {
        let cause = change.cause.as_ref().map(|cause| CauseJson {
            kind: cause.kind,
            message: cause_sentence(cause),
            path: &cause.path,
            location: cause.location.as_ref().map(LocationJson::new),
        });
        let location = change.location.as_ref().map(LocationJson::new);
        Entry { change, demangled: demangle(&change.name), location, cause }
    }
    let body = Body {
        passed: passes(verdict),
        compared: verdict.compared,
        gated: verdict.gated.iter().copied().collect(),
        changes: verdict.changes.iter().map(entry).collect(),
        renames: &verdict.renames,
        notes: &verdict.notes,
        updated: verdict.updated.as_deref(),
        inputs: report.units.iter().map(UnitJson::new).collect(),
    };
    write_document(body, &verdict.problems, out)
}

/// What `baseline` wrote.
pub fn recorded(
    format: Format,
    snapshot: &Snapshot,
    file: &Path,
    problems: &[Problem],
    out: &mut dyn Write,
) -> io::Result<()> {
    let (file, targets) = (file.display().to_string(), snapshot.targets());
    if format == Format::Json {
        let written = problems.is_empty().then_some(&file);
        let body =
            serde_json::json!({ "written": written, "kernel_count": snapshot.len(), "targets": targets });
        return write_document(body, problems, out);
    }
    if !problems.is_empty() {
        return Ok(());
    }
    let (kernels, targets) = (count(snapshot.len(), "kernel"), count(targets.len(), "target"));
    writeln!(out, "Recorded {kernels} for {targets} in {}", inert(&file))
}

/// One change, and the targets on which it is the same.
pub struct Folded<'a> {
    pub change: &'a Change,
    pub targets: Vec<&'a Target>,
}

impl Folded<'_> {
    pub fn target_list(&self) -> String {
        target_list(self.targets.iter().copied())
    }
}

fn target_list<'a>(targets: impl Iterator<Item = &'a Target>) -> String {
    let mut names: Vec<String> = targets.map(Target::to_string).collect();
    names.dedup();
    names.join(", ")
}

/// The changes of one kind, each said once.
pub fn folded(verdict: &Verdict, kind: Kind) -> Vec<Folded<'_>> {
    let mut all: Vec<Folded<'_>> = Vec::new();
    for of_one_kernel in
        verdict.changes.chunk_by(|one, other| (one.kind, &one.name) == (other.kind, &other.name))
    {
        let mut positions = rustc_hash::FxHashMap::default();
        for change in of_one_kernel.iter().filter(|change| change.kind == kind) {
            let position = *positions.entry(&change.message).or_insert_with(|| {
                all.push(Folded { change, targets: Vec::new() });
                all.len() - 1
            });
            all[position].targets.push(&change.target);
        }
    }
    all
}

/// Each rename as a sentence, said once for all its targets.
pub fn rename_lines(verdict: &Verdict) -> impl Iterator<Item = String> {
    let same = |one: &Rename, other: &Rename| (&one.name, &one.old_name) == (&other.name, &other.old_name);
    verdict.renames.chunk_by(same).map(|renames| {
        let Rename { name, old_name, reason, .. } = &renames[0];
        let (old, new) = match (demangle(old_name), demangle(name)) {
            (old, new) if old == new => (Cow::from(&**old_name), Cow::from(&**name)),
            readable => readable,
        };
        format!("`{new}` is matched with `{old}` as a rename: {reason}")
    })
}

fn cause_sentence(cause: &Cause) -> String {
    format!("{} {}", quoted(cause.path.last().map_or("", String::as_str)), cause.predicate)
}

/// A cause on one line, with its call path and place.
pub fn cause_line(cause: &Cause) -> String {
    let path = abridged(cause.path.iter().map(|symbol| brief(symbol)).collect(), PATH_ENDS, 0);
    let place = cause.location.as_ref().map(|location| format!(", at {location}")).unwrap_or_default();
    let path = if path.len() > 1 { format!(", on the path `{}`", path.join(" → ")) } else { String::new() };
    format!("{}{path}{place}", cause_sentence(cause))
}

pub fn passes(verdict: &Verdict) -> bool {
    verdict.problems.is_empty() && !verdict.fails()
}

/// The outcome in a word, and the counts behind it.
pub fn summary(verdict: &Verdict) -> (&'static str, String) {
    let outcome = match (verdict.problems.is_empty(), verdict.fails()) {
        (false, _) => "Incomplete",
        (true, true) => "Failed",
        (true, false) => "Passed",
    };
    let counts = [Kind::Regression, Kind::Improvement, Kind::Added, Kind::Removed].map(|kind| match verdict
        .count(kind)
    {
        0 => None,
        number if kind <= Kind::Improvement => Some(count(number, kind.name())),
        number => Some(format!("{number} {}", kind.name())),
    });
    let listed = Vec::from_iter(counts.into_iter().flatten()).join(", ");
    let listed = if listed.is_empty() { "no changes" } else { &listed };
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

/// Says what was assumed for the IR among the inputs. Compiled code needs no assumptions.
pub fn assumed(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut from_ir = report.units.iter().filter(|unit| unit.toolchain.is_some()).peekable();
    if from_ir.peek().is_some() { write_assumptions(from_ir, out) } else { Ok(()) }
}

pub fn table(verdict: &Verdict, report: &Report, all: bool, out: &mut dyn Write) -> io::Result<()> {
    assumed(report, out)?;
    let limit = |shown: usize| if all { usize::MAX } else { shown };
    let name_columns = width().filter(|_| !all).map_or(usize::MAX, |columns| (columns * 2 / 3).max(20));
    let kinds =
        [(Kind::Regression, BAD), (Kind::Improvement, GOOD), (Kind::Added, STRONG), (Kind::Removed, STRONG)];
    for (kind, style) in kinds {
        let entries = folded(verdict, kind);
        let shown = limit(if kind == Kind::Regression { SHOWN_REGRESSIONS } else { SHOWN_OTHERS });
        let mut heading = None;
        for entry in entries.iter().take(shown) {
            let change = entry.change;
            if heading.replace(&change.name) != Some(&change.name) {
                let name = inert(&demangle(&change.name)).into_owned();
                writeln!(
                    out,
                    "{} {}",
                    paint(style, format!("{}:", kind.name())),
                    shorten(&name, name_columns)
                )?;
            }
            writeln!(out, "    {} {}", change.message, paint(FAINT, format!("[{}]", entry.target_list())))?;
            if let Some(cause) = &change.cause {
                writeln!(out, "        {}", inert(&cause_line(cause)))?;
            }
        }
        write_rest(entries.len().saturating_sub(shown), out)?;
    }
    for lines in [rename_lines(verdict).collect(), verdict.notes.clone()] {
        for line in lines.iter().take(limit(2 * SHOWN_OTHERS)) {
            write_note(line, out)?;
        }
        write_rest(lines.len().saturating_sub(limit(2 * SHOWN_OTHERS)), out)?;
    }
    if !(verdict.changes.is_empty() && verdict.renames.is_empty() && verdict.notes.is_empty()) {
        writeln!(out)?;
    }
    let (outcome, counts) = summary(verdict);
    writeln!(out, "{} {counts}.", paint(if passes(verdict) { GOOD } else { BAD }, format!("{outcome}:")))?;
    advice(verdict).map_or(Ok(()), |advice| writeln!(out, "{}", inert(&advice)))
}

pub fn write_note(note: &str, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}", wrap(&format!("{} {}", paint(CAUTION, "note:"), inert(note))))
}

fn write_rest(hidden: usize, out: &mut dyn Write) -> io::Result<()> {
    if hidden == 0 {
        return Ok(());
    }
    writeln!(out, "{}", paint(FAINT, format!("... and {hidden} more; --all shows them")))
}
