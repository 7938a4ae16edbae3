//! A line for each finding, as compilers write them, for an editor to jump to.

use std::io::{self, Write};

use super::annotation::{Annotation, Annotations};
use crate::output::terminal::escape_controls;
use crate::support::group::grouped;

pub fn write(annotations: &Annotations<'_>, out: &mut dyn Write) -> io::Result<()> {
    // Targets that have the same finding share its line.
    for same in grouped(annotations.list.iter().map(line), String::clone) {
        writeln!(out, "{}", escape_controls(&same[0]))?;
    }
    Ok(())
}

/// Without debug information, the place is the start of the input.
fn line(annotation: &Annotation<'_>) -> String {
    let file = annotation.file().unwrap_or_default();
    let (line, column) = annotation.location.map_or((1, 1), |place| (place.line.max(1), place.column.max(1)));
    let message = annotation.lines.first().map_or("", String::as_str);
    format!(
        "{}:{line}:{column}: {}: {message} [{}]",
        file.display(),
        annotation.level.word(),
        annotation.rule.id
    )
}
