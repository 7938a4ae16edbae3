//! Changed kernels for people: a row for each, with its old and new figures.

use std::io::{self, Write};

use crate::analysis::{Metric, Report};
use crate::commands::diff::{Diff, InnerChange, Part};
use crate::commands::gate::{COMPARED, Row, Rows, Side, Trend, Value};
use crate::names::label;
use crate::output::context::{write_ir_assumptions, write_note};
use crate::output::terminal::{
    BAD, Column, FAINT, GOOD, STRONG, TOP_ROWS, escape_controls, paint, write_narrowing_table, write_rest,
    write_table,
};
use crate::support::group::grouped;
use crate::support::phrase::count;

/// More kernels than this are not opened up without `--all`.
const MOST_OPENED: usize = 3;
const MOST_INNER_CHANGES: usize = 8;

pub fn table(diff: &Diff, all: bool, out: &mut dyn Write) -> io::Result<()> {
    write_ir_assumptions(&diff.new, out)?;
    let rows = Vec::from_iter(&diff.rows.changed);
    write_rows(&rows, [&diff.new, &diff.old], all, out)?;
    for row in rows.iter().take(if all { usize::MAX } else { MOST_OPENED }) {
        if let Some(changes) = diff.inside(row).filter(|changes| !changes.is_empty()) {
            let name = name_of(row, [&diff.new, &diff.old]);
            writeln!(out, "Inside {} on {}", paint(STRONG, escape_controls(&name)), row.target)?;
            write_inside(&changes, all, out)?;
        }
    }
    diff.notes().iter().try_for_each(|note| write_note(&note.text, out))?;
    writeln!(out, "{}", summary(&diff.rows, diff.problems().is_empty()))
}

/// `reports` are the new side's and the old side's. A kernel that changed alike on several targets has one row.
pub fn write_rows(rows: &[&Row], reports: [&Report; 2], all: bool, out: &mut dyn Write) -> io::Result<()> {
    let Some(first) = rows.first() else { return Ok(()) };
    let has_targets = rows.iter().any(|row| row.target != first.target);
    let alike = grouped(rows.iter().copied(), |row| {
        (&row.name, row.trend(), COMPARED.map(|metric| figure(row, metric)))
    });
    let shown = &alike[..if all { alike.len() } else { alike.len().min(TOP_ROWS) }];
    let leaders = Vec::from_iter(shown.iter().map(|same| same[0]));
    let metrics = telling_metrics(&leaders);
    let has_code = leaders.iter().any(|row| row.code_change().is_some());

    let mut columns = vec![("Kernel", Column::Name), ("Change", Column::Text)];
    if has_targets {
        columns.push(("Target", Column::Text));
    }
    let essential = columns.len() + 1;
    columns.extend(metrics.iter().map(|&metric| (title(metric), Column::Number)));
    if has_code {
        columns.push(("Code", Column::Number));
    }
    let cells = |same: &Vec<&Row>| {
        let row = same[0];
        let mut cells = vec![name_of(row, reports), row.trend().map_or("", Trend::word).into()];
        if has_targets {
            let others = if same.len() > 1 { format!(" +{}", same.len() - 1) } else { String::new() };
            cells.push(format!("{}{others}", row.target));
        }
        cells.extend(metrics.iter().map(|&metric| painted(row, metric)));
        if has_code {
            cells.push(code_size(row));
        }
        cells
    };
    write_narrowing_table(&columns, essential, shown.iter().map(cells).collect(), out)?;
    write_rest(alike.len() - shown.len(), "more", out)?;
    writeln!(out)
}

/// Scratch, and the figures that changed in some row. The needed stack is left out where it only repeats scratch.
pub fn telling_metrics(rows: &[&Row]) -> Vec<Metric> {
    let is_telling = |row: &Row, metric| match (metric, row.change(metric)) {
        (_, None) => false,
        (Metric::Needed, change) => change != row.change(Metric::Scratch),
        _ => true,
    };
    let telling =
        |&metric: &Metric| metric == Metric::Scratch || rows.iter().any(|row| is_telling(row, metric));
    COMPARED.into_iter().filter(telling).collect()
}

pub fn title(metric: Metric) -> &'static str {
    if metric == Metric::SgprSpills { "SGPR spills" } else { metric.figure().title }
}

pub fn name_of(row: &Row, [new, old]: [&Report; 2]) -> String {
    let found = match (&row.new, &row.old) {
        (Some(side), _) => side.within(new),
        (None, side) => side.as_ref().and_then(|side| side.within(old)),
    };
    found.map_or_else(|| label(&row.name), |(_, kernel)| kernel.label())
}

/// `0 → 524`, or one value if it stayed or only one side has it.
pub fn figure(row: &Row, metric: Metric) -> String {
    let text = |side: &Side| match side.value(metric) {
        Value::Absent => None,
        Value::Flag(is_set) => Some(if is_set { "yes" } else { "no" }.to_owned()),
        Value::Amount(bytes) if metric == Metric::Scratch && side.is_estimate => Some(format!("≈{bytes}")),
        Value::Amount(amount) => Some(amount.to_string()),
    };
    old_and_new(row, text)
}

pub fn code_size(row: &Row) -> String {
    old_and_new(row, |side| side.code_bytes.map(|bytes| bytes.to_string()))
}

fn old_and_new(row: &Row, text: impl Fn(&Side) -> Option<String>) -> String {
    let sides = [&row.old, &row.new].into_iter().flatten();
    let mut texts = Vec::from_iter(sides.map(|side| text(side).unwrap_or("?".into())));
    texts.dedup();
    texts.join(" → ")
}

fn painted(row: &Row, metric: Metric) -> String {
    let style = match row.change(metric) {
        Some((old, new)) if metric.is_worse(new, old) => BAD,
        Some(_) => GOOD,
        None => FAINT,
    };
    paint(style, figure(row, metric))
}

fn write_inside(changes: &[InnerChange], all: bool, out: &mut dyn Write) -> io::Result<()> {
    let amount = |amount: Option<u64>| amount.map_or("-".into(), |amount| amount.to_string());
    let mut rows = Vec::new();
    let mut hidden = 0;
    for of_part in changes.chunk_by(|one, other| one.part == other.part) {
        let shown = if all { of_part.len() } else { of_part.len().min(MOST_INNER_CHANGES) };
        hidden += of_part.len() - shown;
        let part = match of_part[0].part {
            Part::Frame => "bytes of frame",
            Part::Object => "bytes of object",
            Part::ScratchInstructions => "scratch instructions",
            Part::LiveRegisters => "live registers",
        };
        for change in &of_part[..shown] {
            rows.push(vec![part.into(), change.name.clone(), amount(change.old), amount(change.new)]);
        }
    }
    let columns =
        [("What", Column::Text), ("Where", Column::Name), ("Old", Column::Number), ("New", Column::Number)];
    write_table(&columns, rows, out)?;
    write_rest(hidden, "smaller changes", out)?;
    writeln!(out)
}

pub fn summary(rows: &Rows, is_complete: bool) -> String {
    let counted = Trend::ALL.map(|trend| (rows.count(trend), trend));
    let parts = counted.iter().filter(|(number, _)| *number > 0).map(|(number, trend)| match trend {
        Trend::Resized => format!("{number} changed only in code size"),
        _ => format!("{number} {}", trend.word()),
    });
    let changes =
        if rows.changed.is_empty() { "no figure differs".into() } else { Vec::from_iter(parts).join(", ") };
    let renamed = if rows.renamed > 0 { format!(" ({} renamed)", rows.renamed) } else { String::new() };
    let lead = if is_complete { "" } else { "Incomplete: " };
    format!("{lead}{} compared{renamed}: {changes}.", count(rows.compared, "kernel"))
}
