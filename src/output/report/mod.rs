//! Kernels as a table.

mod functions;
mod kernels;

use std::io::{self, Write};

use super::context;
use crate::analysis::{Options, Report};

/// Which parts of a report to write.
#[derive(Clone, Copy)]
pub struct Parts {
    /// In a table, every row and not only the worst.
    pub all_rows: bool,
    pub functions: bool,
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
