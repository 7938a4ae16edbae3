//! What the page's script reads. It is no interface: rows are arrays and names are shared, to keep it small.

use std::borrow::Cow;
use std::cmp::Reverse;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::{Value, json};

use super::stack::{Functions, Picture};
use crate::analysis::{Options, Report};
use crate::gate::{Change, Verdict};
use crate::render::columns::{self, FIGURES, shown_for};
use crate::render::context::assumptions;
use crate::render::gate::words::{advice, cause_line, remarks, summary};
use crate::render::terminal::escape_controls;
use crate::symbol::demangle;

#[derive(Serialize)]
pub struct Page<'a> {
    version: &'static str,
    runtime: String,
    errors: Vec<String>,
    notes: Vec<String>,
    /// Each symbol, and its readable form where that differs.
    names: Vec<(Cow<'a, str>, Option<String>)>,
    units: Vec<Value>,
    keys: Vec<&'static str>,
    /// The key and title of each figure that the table shows.
    columns: Vec<(&'static str, &'static str)>,
    kernels: Vec<KernelRow<'a>>,
    /// Positions in `kernels`.
    worst_first: Vec<usize>,
    functions: Functions,
    gate: Option<Value>,
}

/// A kernel's name and unit, its figures in the order of `keys`, its notes, and its stack.
type KernelRow<'a> = (usize, usize, Vec<columns::Value>, Vec<&'a str>, Option<Picture>);

/// Numbers the symbols, so that each is written once.
#[derive(Default)]
struct Names<'a>(FxHashMap<&'a str, usize>);

impl<'a> Names<'a> {
    fn id(&mut self, symbol: &'a str) -> usize {
        let next = self.0.len();
        *self.0.entry(symbol).or_insert(next)
    }

    fn into_table(self) -> Vec<(Cow<'a, str>, Option<String>)> {
        let mut symbols = Vec::from_iter(self.0);
        symbols.sort_unstable_by_key(|&(_, id)| id);
        let readable = |symbol: &str| {
            Some(demangle(symbol))
                .filter(|name| name != symbol)
                .map(|name| escape_controls(&name).into_owned())
        };
        symbols.into_par_iter().map(|(symbol, _)| (escape_controls(symbol), readable(symbol))).collect()
    }
}

impl<'a> Page<'a> {
    pub fn new(report: &'a Report, verdict: Option<&'a Verdict>, options: &'a Options) -> Self {
        let (mut names, mut functions) = (Names::default(), Functions::default());
        let (mut units, mut kernels, mut first_rows) = (Vec::new(), Vec::new(), Vec::new());
        for (position, unit) in report.units.iter().enumerate() {
            units.push(json!({
                "source": escape_controls(&unit.source),
                "target": unit.target,
                "configuration": unit.triton.as_ref().map(|triton| triton.configuration.to_string()),
                "basis": assumptions(unit),
                "producer": unit.producer.as_ref().map(|producer| escape_controls(&producer.text)),
            }));
            first_rows.push(kernels.len());
            let stacks = unit.stacks(options);
            functions.begin_unit();
            for kernel in &unit.kernels {
                let figures = FIGURES.iter().map(|figure| (figure.value)(kernel)).collect();
                let notes = kernel.notes.iter().map(|note| note.text.as_str()).collect();
                let picture = stacks.as_ref().and_then(|stacks| functions.picture(stacks, kernel));
                kernels.push((names.id(&kernel.name), position, figures, notes, picture));
            }
        }
        let gate = verdict.map(|verdict| {
            let (outcome, counts) = summary(verdict);
            let changes: Value =
                verdict.changes.iter().map(|change| change_row(change, &first_rows, &mut names)).collect();
            let mut gate = json!({ "outcome": outcome, "counts": counts, "advice": advice(verdict) });
            gate["changes"] = changes;
            gate
        });
        let notes = match verdict {
            Some(verdict) => remarks(verdict),
            None => {
                report.notes.iter().cloned().chain(report.notes_on_units()).map(|note| note.text).collect()
            }
        };
        let all_kernels = Vec::from_iter(report.kernels().map(|(_, kernel)| kernel));
        let mut worst_first = Vec::from_iter(0..all_kernels.len());
        worst_first.sort_by_key(|&position| Reverse(all_kernels[position].severity()));
        let problems = verdict.map_or(&report.problems, |verdict| &verdict.problems);
        Self {
            version: env!("CARGO_PKG_VERSION"),
            runtime: options.launch.runtime().to_string(),
            errors: problems
                .iter()
                .map(|problem| escape_controls(&problem.to_string()).into_owned())
                .collect(),
            notes: notes.iter().map(|note| escape_controls(note).into_owned()).collect(),
            names: names.into_table(),
            units,
            keys: FIGURES.iter().map(|figure| figure.key).collect(),
            columns: shown_for(all_kernels.into_iter())
                .iter()
                .map(|figure| (figure.key, figure.title))
                .collect(),
            kernels,
            worst_first,
            functions,
            gate,
        }
    }
}

fn change_row<'a>(change: &'a Change, first_rows: &[usize], names: &mut Names<'a>) -> Value {
    let cause = change.cause.as_ref().map(|cause| escape_controls(&cause_line(cause)).into_owned());
    let row = change.place.map(|(unit, kernel)| first_rows[unit] + kernel);
    json!([
        change.kind,
        names.id(&change.name),
        change.target,
        change.old,
        change.new,
        change.message,
        cause,
        row
    ])
}
