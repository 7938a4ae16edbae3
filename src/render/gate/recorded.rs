//! What `baseline` wrote.

use std::io::{self, Write};
use std::path::Path;

use crate::gate::Snapshot;
use crate::phrase::count;
use crate::problem::Problem;
use crate::render::Format;
use crate::render::json::write_document;
use crate::render::terminal::inert;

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
