//! What `baseline` wrote.

use std::io::{self, Write};

use crate::commands::gate::Baseline;
use crate::output::context::{write_ir_assumptions, write_notes};
use crate::output::terminal::escape_controls;
use crate::support::phrase::count;

pub fn recorded(
    Baseline { report, snapshot, written, .. }: &Baseline,
    out: &mut dyn Write,
) -> io::Result<()> {
    write_ir_assumptions(report, out)?;
    write_notes(report, out)?;
    let Some(file) = written else { return Ok(()) };
    let kernels = count(snapshot.len(), "kernel");
    let targets = count(snapshot.targets().len(), "target");
    writeln!(out, "Recorded {kernels} for {targets} in {}", escape_controls(&file.display().to_string()))
}
