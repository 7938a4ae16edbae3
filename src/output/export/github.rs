//! Workflow commands, which GitHub Actions shows as annotations.

use std::io::{self, Write};

use super::annotation::{Annotation, Annotations};
use crate::commands::lint::Level;
use crate::output::terminal::escape_controls;
use crate::support::group::grouped;

pub fn write(annotations: &Annotations<'_>, out: &mut dyn Write) -> io::Result<()> {
    // GitHub shows only the first few of each level. So the run's own errors and notes lead theirs, and targets share one.
    for problem in annotations.problems {
        writeln!(out, "::error title=scratchlint::{}", data(&problem.to_string()))?;
    }
    let (notices, graver): (Vec<_>, Vec<_>) =
        annotations.list.iter().partition(|annotation| annotation.level == Level::Note);
    write_each(&graver, out)?;
    if !annotations.notes.is_empty() {
        let lines: Vec<String> = annotations.notes.iter().map(|note| data(note)).collect();
        writeln!(out, "::notice title=scratchlint::{}", lines.join("%0A"))?;
    }
    write_each(&notices, out)?;
    writeln!(out, "{}", annotations.summary)
}

fn write_each(list: &[&Annotation<'_>], out: &mut dyn Write) -> io::Result<()> {
    for same in grouped(list.iter().copied(), |&one| (&one.rule.id, one.name, &one.lines, one.location)) {
        let annotation = same[0];
        let targets = grouped(&same, |one| one.target).into_iter().map(|ones| ones[0].target.to_string());
        let targets: Vec<String> = targets.collect();
        let command = match annotation.level {
            Level::Error => "error",
            Level::Warning => "warning",
            Level::Note => "notice",
        };
        let mut properties =
            Vec::from_iter(annotation.file().map(|file| ("file", file.display().to_string())));
        if let Some(location) = annotation.location.filter(|location| location.line > 0) {
            properties.push(("line", location.line.to_string()));
            properties.extend((location.column > 0).then(|| ("col", location.column.to_string())));
        }
        properties.push(("title", format!("{} ({})", annotation.rule.id, targets.join(", "))));
        let properties: Vec<String> =
            properties.iter().map(|(key, value)| format!("{key}={}", property(value))).collect();
        let lines: Vec<String> = annotation.lines.iter().map(|line| data(line)).collect();
        writeln!(out, "::{command} {}::{}", properties.join(","), lines.join("%0A"))?;
    }
    Ok(())
}

/// Text with no line break, after which another command could begin.
fn data(text: &str) -> String {
    escape_controls(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
