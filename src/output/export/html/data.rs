//! What the page's script reads. It is no interface: rows are arrays and names are shared, to keep it small.

use std::cmp::Reverse;

use indexmap::IndexSet;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use serde_json::{Value, json};

use super::calls::Functions;
use super::listing::Listing;
use super::shared::{Shared, text};
use super::{Job, Page, panel};
use crate::analysis::explain::Explanation;
use crate::analysis::{Cell, Kernel, Metric, Report, Unit};
use crate::commands::advise::KernelAdvice;
use crate::commands::gate::{Change, Kind, Row, Trend};
use crate::commands::lint::Finding;
use crate::names::demangle;
use crate::output::columns::shown_for;
use crate::output::context::assumptions;
use crate::output::diff;
use crate::output::excerpt::Sources;
use crate::output::export::findings_summary;
use crate::output::gate::words::{advice, cause_line, remarks, summary};
use crate::support::note::{Note, NoteKind};

/// Source lines would outweigh all else, so only the first kernels in the table have them.
const MOST_LISTINGS: usize = 1000;

#[derive(Serialize)]
pub struct Data {
    heading: Value,
    errors: Vec<String>,
    notes: Vec<String>,
    /// The findings that are about a function and no kernel, each with its name.
    other_findings: Vec<(String, usize)>,
    /// Each symbol, its readable form, and its short form, where they differ from the one before.
    names: Vec<(String, Option<String>, Option<String>)>,
    units: Vec<Value>,
    keys: Vec<&'static str>,
    /// The key and title of each figure that the table shows.
    columns: Vec<(&'static str, &'static str)>,
    /// Each kernel's name and unit, its figures in the order of `keys`, and its panel.
    kernels: Vec<(usize, usize, Vec<Cell>, usize)>,
    /// Positions in `kernels`, worst first unless another order was asked for.
    order: Vec<usize>,
    functions: Functions,
    changes: Vec<Value>,
}

/// Numbers are positions in [`Shared`], but for `root`, which is one in [`Functions`].
#[derive(Default, Serialize)]
struct Panel {
    findings: Vec<usize>,
    /// Why the compiler would refuse it.
    refusal: Option<String>,
    advice: Option<usize>,
    remarks: usize,
    steps: Option<usize>,
    causes: Option<usize>,
    lds: Option<usize>,
    accesses: Option<usize>,
    spilled: Option<usize>,
    /// Threads and waves, for each block size.
    waves: Option<usize>,
    listing: Option<usize>,
    is_listing_cut: bool,
    root: Option<usize>,
    notes: Option<usize>,
}

/// What the page has on each kernel beside its explanation.
struct Extras<'a> {
    /// By source, target and name, gravest first.
    findings: FxHashMap<(&'a str, String, &'a str), Vec<&'a Finding>>,
    /// By the positions of a kernel's unit and of itself.
    advice: FxHashMap<(usize, usize), &'a KernelAdvice>,
}

impl<'a> Extras<'a> {
    fn of(page: &Page<'a>) -> Self {
        let mut extras = Self { findings: FxHashMap::default(), advice: FxHashMap::default() };
        let mut gravest_first = Vec::from_iter(page.findings);
        gravest_first.sort_by_key(|finding| Reverse(finding.level));
        for finding in gravest_first {
            let key = (finding.source.as_str(), finding.target.to_string(), finding.name.as_str());
            extras.findings.entry(key).or_default().push(finding);
        }
        if let Job::Advise(advised) = page.job {
            extras.advice.extend(advised.by_place());
        }
        extras
    }

    /// The positions of the kernels of `report`, as the table first shows them.
    fn order(&self, report: &'a Report) -> Vec<usize> {
        let numbered = report.kernels().enumerate();
        let mut rows = Vec::from_iter(numbered.map(|(position, (unit, kernel))| ((position, unit), kernel)));
        report.sort(&mut rows);
        if report.order.is_none() && !report.is_traced() {
            rows.sort_by_cached_key(|&((_, unit), kernel)| {
                Reverse(self.findings_of(unit, kernel).first().map(|finding| finding.level))
            });
        }
        rows.into_iter().map(|((position, _), _)| position).collect()
    }

    fn findings_of(&self, unit: &'a Unit, kernel: &'a Kernel) -> &[&'a Finding] {
        let key = (unit.source.as_str(), unit.target.to_string(), kernel.name.as_str());
        self.findings.get(&key).map(Vec::as_slice).unwrap_or_default()
    }

    fn panel(
        &self,
        explanation: &Explanation<'a>,
        place: (usize, usize),
        has_room: bool,
        sources: Option<&mut Sources>,
        shared: &mut Shared,
    ) -> Panel {
        let Explanation { unit, kernel, .. } = *explanation;
        let shows_source = sources.is_some();
        let listing = Listing::of(explanation, if has_room { sources } else { None });
        let is_refusal = |note: &&Note| note.kind == NoteKind::Uncompilable;
        let has_stack = kernel.needed.bytes > 0 || explanation.deepest_path.len() > 1;
        Panel {
            findings: self
                .findings_of(unit, kernel)
                .iter()
                .map(|found| shared.add(&panel::finding(found)))
                .collect(),
            refusal: kernel.notes.iter().chain(&unit.notes).find(is_refusal).map(text),
            advice: self
                .advice
                .get(&place)
                .map(|advice| shared.add(&panel::advice(kernel, advice, shows_source))),
            remarks: shared.add(&panel::remarks(explanation)),
            steps: has_stack.then(|| shared.add_list(&panel::steps(explanation))).flatten(),
            causes: shared.add_list(&panel::causes(explanation)),
            lds: shared.add_list(&panel::lds(explanation)),
            accesses: shared.add_list(&panel::accesses(explanation)),
            spilled: shared.add_list(&panel::spilled(explanation)),
            waves: shared.add_list(&waves_by_block_size(explanation)),
            is_listing_cut: listing.is_some() && !has_room,
            listing: if has_room { listing.map(|listing| shared.add(&listing)) } else { None },
            root: None,
            notes: shared.add_list(&Vec::from_iter(kernel.notes.iter().map(text))),
        }
    }
}

impl Data {
    pub fn new(page: &Page<'_>, shared: &mut Shared) -> Self {
        let report = page.report;
        let mut extras = Extras::of(page);
        let order = extras.order(report);
        let with_listing = FxHashSet::from_iter(order.iter().copied().take(MOST_LISTINGS));
        let mut names = IndexSet::new();
        let mut functions = Functions::default();
        let mut sources = page.shows_source.then(|| Sources::of(report));
        let mut kernels = Vec::new();
        let mut first_rows = Vec::new();
        for (position, unit) in report.units.iter().enumerate() {
            first_rows.push(kernels.len());
            functions.begin_unit();
            let stacks = unit.stacks(page.options);
            for (index, kernel) in unit.kernels.iter().enumerate() {
                let explanation = Explanation::new(unit, kernel, stacks.as_ref());
                let caller = stacks
                    .as_ref()
                    .zip(kernel.function)
                    .filter(|(stacks, id)| !stacks.program[*id].calls.is_empty());
                let root = caller.map(|(stacks, id)| functions.add(id, stacks));
                let has_room = with_listing.contains(&kernels.len());
                let panel = extras.panel(&explanation, (position, index), has_room, sources.as_mut(), shared);
                let panel = Panel { root, ..panel };
                let figures = Metric::ALL.iter().map(|metric| metric.of(kernel)).collect();
                kernels.push((
                    names.insert_full(kernel.name.as_str()).0,
                    position,
                    figures,
                    shared.add(&panel),
                ));
            }
        }

        for (unit, kernel) in report.kernels() {
            extras.findings.remove(&(unit.source.as_str(), unit.target.to_string(), kernel.name.as_str()));
        }
        let mut other_findings = Vec::from_iter(extras.findings.into_values().flatten());
        other_findings
            .sort_by_key(|&finding| (Reverse(finding.level), &finding.source, &finding.name, finding.rule));

        let (problems, notes, changes) = match page.job {
            Job::Gate { verdict, .. } => {
                let rows = verdict.changes.iter().map(|change| change_row(change, &first_rows, &mut names));
                (&verdict.problems[..], remarks(verdict), rows.collect())
            }
            Job::Diff { diff, .. } => {
                let rows = diff.rows.changed.iter().flat_map(|row| diff_rows(row, &first_rows, &mut names));
                (diff.problems(), diff.notes().into_iter().map(|note| note.text).collect(), rows.collect())
            }
            _ => {
                let notes = report.notes.iter().cloned().chain(report.notes_on_units());
                (&report.problems[..], notes.map(|note| note.text).collect(), Vec::new())
            }
        };
        let label_of = report.labeller();
        Self {
            heading: heading(page),
            errors: problems.iter().chain(&page.unchecked).map(text).collect(),
            notes: notes.iter().map(text).collect(),
            other_findings: other_findings
                .into_iter()
                .map(|finding| (text(label_of(&finding.name)), shared.add(&panel::finding(finding))))
                .collect(),
            changes,
            names: Vec::from_iter(names)
                .into_par_iter()
                .map(|symbol| name_forms(symbol, &label_of(symbol)))
                .collect(),
            units: report.units.iter().map(unit_row).collect(),
            keys: Metric::ALL.iter().map(|metric| metric.figure().key).collect(),
            columns: shown_for(report.kernels().map(|(_, kernel)| kernel))
                .iter()
                .map(|metric| (metric.figure().key, metric.figure().title))
                .collect(),
            kernels,
            order,
            functions,
        }
    }
}

/// Empty if the size makes no difference.
fn waves_by_block_size(explanation: &Explanation<'_>) -> Vec<(u32, u32)> {
    let sizes = explanation.occupancy_by_block_size.as_deref().unwrap_or_default();
    if sizes.iter().all(|size| size.waves == sizes[0].waves) {
        return Vec::new();
    }
    sizes.iter().map(|size| (size.threads, size.waves)).collect()
}

fn heading(page: &Page<'_>) -> Value {
    let mut heading = json!({
        "version": env!("CARGO_PKG_VERSION"),
        "runtime": page.report.runtimes(page.options),
        "inputs": Vec::from_iter(page.inputs.iter().map(text)),
        "summary": findings_summary(page.findings, page.report, &page.unchecked),
    });
    heading["command"] = match &page.job {
        Job::Report => "report",
        Job::Why => "why",
        Job::Advise(_) => "advise",
        Job::Lint { fails } => {
            let outcome = if *fails { "Failed" } else { "Passed" };
            heading["outcome"] = page.report.problems.is_empty().then_some(outcome).into();
            "lint"
        }
        Job::Diff { diff, against } => {
            heading["summary"] = text(diff::summary(&diff.rows, diff.problems().is_empty())).into();
            heading["against"] = against.iter().map(text).collect();
            "diff"
        }
        Job::Gate { verdict, against } => {
            let (outcome, counts) = summary(verdict);
            heading["outcome"] = outcome.into();
            heading["summary"] = text(format!("{counts}. {}", advice(verdict).unwrap_or_default())).into();
            heading["against"] = against.iter().map(text).collect();
            "gate"
        }
    }
    .into();
    heading
}

fn name_forms(symbol: &str, label: &str) -> (String, Option<String>, Option<String>) {
    let readable = demangle(symbol);
    (text(symbol), (readable != symbol).then(|| text(&readable)), (label != readable).then(|| text(label)))
}

fn unit_row(unit: &Unit) -> Value {
    json!({
        "source": text(&unit.source),
        "target": unit.target,
        "configuration": unit.triton.as_ref().map(|triton| triton.configuration.to_string()),
        "basis": assumptions(unit),
        "producer": unit.producer.as_ref().map(|producer| text(&producer.text)),
        "most_waves": unit.target.hardware().waves_per_simd,
        "most_lds": unit.target.hardware().lds_bytes,
    })
}

fn change_row<'a>(change: &'a Change, first_rows: &[usize], names: &mut IndexSet<&'a str>) -> Value {
    let Change { kind, target, metric, old, new, message, .. } = change;
    let cause = change.cause.as_ref().map(|cause| text(cause_line(cause)));
    let row = change.place.map(|(unit, kernel)| first_rows[unit] + kernel);
    json!([kind, names.insert_full(&change.name).0, target, metric, old, new, text(message), cause, row])
}

/// A row of `diff` as the gate's changes are drawn: one for each figure that differs.
fn diff_rows<'a>(row: &'a Row, first_rows: &[usize], names: &mut IndexSet<&'a str>) -> Vec<Value> {
    let name = names.insert_full(&row.name).0;
    let position = row.new.as_ref().and_then(|new| new.place).map(|(unit, kernel)| first_rows[unit] + kernel);
    let entry = |kind: Kind, metric: Metric| {
        let [old, new] = [&row.old, &row.new].map(|side| side.as_ref().map(|side| side.value(metric)));
        let message = format!("{metric}: {}", diff::figure(row, metric));
        json!([kind, name, row.target, metric, old, new, message, null, position])
    };
    let changed = |metric: Metric| {
        let (old, new) = row.change(metric)?;
        Some(entry(if metric.is_worse(new, old) { Kind::Regression } else { Kind::Improvement }, metric))
    };
    match (row.trend(), row.code_change()) {
        (Some(Trend::Added), _) => vec![entry(Kind::Added, Metric::Scratch)],
        (Some(Trend::Removed), _) => vec![entry(Kind::Removed, Metric::Scratch)],
        (Some(Trend::Resized), Some((old, new))) => {
            let message = format!("code size: {}", diff::code_size(row));
            vec![json!([Trend::Resized.word(), name, row.target, "code", old, new, message, null, position])]
        }
        _ => diff::telling_metrics(&[row]).into_iter().filter_map(changed).collect(),
    }
}
