//! Kernels as a table and as JSON.

mod functions;
mod kernels;

use std::io::{self, Write};

pub use kernels::{dynamic_text, scratch_text};
use serde::Serialize;

use super::context::{self, UnitJson};
use super::json::{KernelJson, write_document};
use crate::analysis::{Options, Report};
use crate::symbol::Demangled;

/// Which parts of a report to write.
#[derive(Clone, Copy)]
pub struct Parts {
    /// In a table, every row and not only the worst.
    pub all_rows: bool,
    pub functions: bool,
}

pub fn json(report: &Report, options: &Options, parts: Parts, out: &mut dyn Write) -> io::Result<()> {
    #[derive(Serialize)]
    struct Body<'a> {
        kernels: Vec<KernelJson<'a>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        functions: Option<Vec<functions::Row<'a>>>,
        inputs: Vec<UnitJson<'a>>,
        runtime: String,
        notes: &'a [String],
    }
    let names = Demangled::of(report.kernels().map(|(_, kernel)| kernel.name.as_str()));
    let body = Body {
        kernels: report
            .kernels()
            .map(|(unit, kernel)| KernelJson::named(unit, kernel, names.get(&kernel.name)))
            .collect(),
        functions: parts.functions.then(|| report.units.iter().flat_map(functions::rows).collect()),
        inputs: report.units.iter().map(UnitJson::new).collect(),
        runtime: options.launch.runtime().to_string(),
        notes: &report.notes,
    };
    write_document(body, &report.problems, out)
}

pub fn table(report: &Report, options: &Options, parts: Parts, out: &mut dyn Write) -> io::Result<()> {
    if report.kernels().next().is_some() {
        context::write_assumptions(&report.units, out)?;
        kernels::write(report, options, parts.all_rows, out)?;
    }
    if parts.functions {
        functions::write(report, parts.all_rows, out)?;
    }
    context::write_notes(report, out)
}
