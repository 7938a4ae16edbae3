//! What the page's script reads. It is no interface: rows are arrays and names are shared, to keep it small.

use std::borrow::Cow;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::{Value, json};

use super::stack::{Functions, Picture};
use crate::analysis::{Options, Report};
use crate::gate::{Change, Verdict};
use crate::need::Bound;
use crate::render::context::assumptions;
use crate::render::gate::words::{advice, cause_line, remarks, summary};
use crate::render::terminal::inert;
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
    kernels: Vec<KernelRow<'a>>,
    functions: Functions,
    gate: Option<Value>,
}

/// `page.js` names the fields, in this order.
type KernelRow<'a> = (
    usize,
    usize,
    u64,
    bool,
    Option<bool>,
    u64,
    Bound,
    u64,
    u64,
    [Option<u32>; 6],
    &'a [String],
    Option<Picture>,
);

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
            Some(demangle(symbol)).filter(|name| name != symbol).map(|name| inert(&name).into_owned())
        };
        symbols.into_par_iter().map(|(symbol, _)| (inert(symbol), readable(symbol))).collect()
    }
}

impl<'a> Page<'a> {
    pub fn new(report: &'a Report, verdict: Option<&'a Verdict>, options: &'a Options) -> Self {
        let (mut names, mut functions) = (Names::default(), Functions::default());
        let (mut units, mut kernels, mut first_rows) = (Vec::new(), Vec::new(), Vec::new());
        for (position, unit) in report.units.iter().enumerate() {
            units.push(json!({
                "source": inert(&unit.source),
                "target": unit.target,
                "basis": assumptions(unit),
                "producer": unit.producer.as_ref().map(|producer| inert(&producer.text)),
            }));
            first_rows.push(kernels.len());
            let stacks = unit.stacks(options);
            functions.begin_unit();
            for kernel in &unit.kernels {
                let (figures, needed) = (&kernel.reported, kernel.needed);
                let counts = [
                    figures.vgprs,
                    figures.agprs,
                    figures.sgprs,
                    figures.vgpr_spills,
                    figures.sgpr_spills,
                    kernel.occupancy,
                ];
                kernels.push((
                    names.id(&kernel.name),
                    position,
                    figures.scratch_bytes,
                    figures.scratch_exact,
                    figures.dynamic_stack,
                    needed.bytes,
                    needed.bound,
                    kernel.granted_bytes,
                    figures.lds_bytes,
                    counts,
                    &kernel.notes[..],
                    stacks.as_ref().and_then(|stacks| functions.picture(stacks, kernel)),
                ));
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
        let notes = verdict
            .map_or_else(|| report.notes.iter().cloned().chain(report.notes_on_units()).collect(), remarks);
        let problems = verdict.map_or(&report.problems, |verdict| &verdict.problems);
        Self {
            version: env!("CARGO_PKG_VERSION"),
            runtime: options.launch.runtime().to_string(),
            errors: problems.iter().map(|problem| inert(&problem.to_string()).into_owned()).collect(),
            notes: notes.iter().map(|note| inert(note).into_owned()).collect(),
            names: names.into_table(),
            units,
            kernels,
            functions,
            gate,
        }
    }
}

fn change_row<'a>(change: &'a Change, first_rows: &[usize], names: &mut Names<'a>) -> Value {
    let cause = change.cause.as_ref().map(|cause| inert(&cause_line(cause)).into_owned());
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
