//! A gate's verdict for people.

use std::io::{self, Write};

use super::words::{advice, cause_line, folded, rename_lines, summary};
use crate::analysis::{Metric, Report};
use crate::commands::gate::{Kind, Verdict};
use crate::names::heading_name;
use crate::output::context::{write_ir_assumptions, write_note, write_settings_file};
use crate::output::diff::{telling_metrics, write_rows};
use crate::output::terminal::write_rest;
use crate::output::terminal::{BAD, CAUTION, FAINT, GOOD, STRONG, escape_controls, paint, shorten, width};

const SHOWN_REGRESSIONS: usize = 50;
const SHOWN_OTHERS: usize = 10;

pub fn table(verdict: &Verdict, report: &Report, all: bool, out: &mut dyn Write) -> io::Result<()> {
    write_ir_assumptions(report, out)?;
    let limit = |shown: usize| if all { usize::MAX } else { shown };
    let name_columns = limit(width().map_or(usize::MAX, |columns| (columns * 2 / 3).max(20)));
    let kinds = [
        (Kind::Regression, BAD),
        (Kind::Growth, CAUTION),
        (Kind::Improvement, GOOD),
        (Kind::Added, STRONG),
        (Kind::Removed, STRONG),
    ];
    for (kind, style) in kinds {
        let entries = folded(verdict, kind);
        let shown = limit(if kind == Kind::Regression { SHOWN_REGRESSIONS } else { SHOWN_OTHERS });
        let mut heading = None;
        for entry in entries.iter().take(shown) {
            let change = entry.change;
            if heading.replace(&change.name) != Some(&change.name) {
                let name = escape_controls(&heading_name(&change.name)).into_owned();
                writeln!(
                    out,
                    "{} {}",
                    paint(style, format!("{}:", kind.name())),
                    shorten(&name, name_columns)
                )?;
            }
            writeln!(out, "    {} {}", change.message, paint(FAINT, format!("[{}]", entry.target_list())))?;
            if let Some(cause) = &change.cause {
                writeln!(out, "        {}", escape_controls(&cause_line(cause)))?;
            }
        }
        write_rest(entries.len().saturating_sub(shown), "more", out)?;
    }
    let rows = Vec::from_iter(&verdict.rows);
    let is_listed = |metric: &Metric| verdict.changes.iter().any(|change| change.metric == *metric);
    if !telling_metrics(&rows).iter().all(|metric| *metric == Metric::Scratch || is_listed(metric)) {
        writeln!(out)?;
        write_rows(&rows, [report, report], all, out)?;
    }
    for lines in [rename_lines(verdict, all), verdict.notes.iter().map(ToString::to_string).collect()] {
        for line in lines.iter().take(limit(2 * SHOWN_OTHERS)) {
            write_note(line, out)?;
        }
        write_rest(lines.len().saturating_sub(limit(2 * SHOWN_OTHERS)), "more", out)?;
    }
    if !(verdict.changes.is_empty() && verdict.renames.is_empty() && verdict.notes.is_empty()) {
        writeln!(out)?;
    }
    write_settings_file(report, out)?;
    let (outcome, counts) = summary(verdict);
    writeln!(out, "{} {counts}.", paint(if verdict.passes() { GOOD } else { BAD }, format!("{outcome}:")))?;
    advice(verdict).map_or(Ok(()), |advice| writeln!(out, "{}", escape_controls(&advice)))
}
