//! GitLab's code quality report.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::annotation::{Annotations, fingerprint};
use crate::commands::lint::Level;
use crate::output::terminal::escape_controls;

pub fn write(annotations: &Annotations<'_>, out: &mut dyn Write) -> io::Result<()> {
    // The report has no place for errors, and without them an incomplete run would look clean.
    let problems = annotations.problems.iter().map(|problem| {
        let text = problem.to_string();
        issue("incomplete", &text, "blocker", &fingerprint(&text), (&problem.place, 1))
    });
    let found = annotations.list.iter().zip(annotations.fingerprints()).map(|(annotation, fingerprint)| {
        let severity = match annotation.level {
            Level::Error => "critical",
            Level::Warning => "minor",
            Level::Note => "info",
        };
        let description = format!("{} ({})", annotation.lines[0], annotation.target);
        let file = annotation.file().unwrap_or_default();
        let line = annotation.location.map_or(1, |location| location.line.max(1));
        issue(&annotation.rule.id, &description, severity, &fingerprint, (&file.to_string_lossy(), line))
    });
    serde_json::to_writer_pretty(&mut *out, &Value::from_iter(problems.chain(found)))?;
    writeln!(out)
}

fn issue(
    check: &str,
    description: &str,
    severity: &str,
    fingerprint: &str,
    (path, line): (&str, u32),
) -> Value {
    json!({
        "check_name": check,
        "description": escape_controls(description),
        "severity": severity,
        "fingerprint": fingerprint,
        "location": { "path": path, "lines": { "begin": line } },
    })
}
