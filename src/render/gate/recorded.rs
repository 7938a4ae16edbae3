//! What `baseline` wrote.

use std::io::{self, Write};

use crate::command::Recorded;
use crate::render::context::{write_ir_assumptions, write_notes};
use crate::render::terminal::escape_controls;
use crate::util::phrase::count;

pub fn recorded(
    Recorded { report, snapshot, written, .. }: &Recorded,
    out: &mut dyn Write,
) -> io::Result<()> {
    write_ir_assumptions(report, out)?;
    write_notes(report, out)?;
    let Some(file) = written else { return Ok(()) };
    let (kernels, targets) = (count(snapshot.len(), "kernel"), count(snapshot.targets().len(), "target"));
    writeln!(out, "Recorded {kernels} for {targets} in {}", escape_controls(&file.display().to_string()))
}
