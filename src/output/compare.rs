//! A comparison as a table.

use std::cmp::Reverse;
use std::io::{self, Write};

use serde_json::Value;

use super::columns::{ASCII, cell_text};
use super::context;
use super::terminal::{
    BAD, CAUTION, Column, FAINT, GOOD, STRONG, TOP_ROWS, escape_controls, paint, wrap, write_rest,
    write_table,
};
use crate::analysis::Metric;
use crate::commands::compare::{Difference, Pair, Side, Sides};
use crate::names::short_name;
use crate::program::SizeRange;
use crate::support::phrase::count;
use crate::support::quantity::Tolerance;
use crate::target::Basis;

pub fn table(
    sides: &Sides,
    pairs: &[Pair<'_>],
    tolerance: Tolerance,
    all_rows: bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    if !pairs.is_empty() {
        context::write_assumptions(sides.predicted.units.iter().chain(&sides.actual.units), out)?;
        let is_same = |pair: &Pair<'_>| pair.is_two_sided() && pair.differences.is_empty();
        let mut sorted: Vec<&Pair<'_>> = pairs.iter().collect();
        sorted.sort_by_key(|pair| {
            (
                pair.agrees(),
                !pair.is_two_sided(),
                is_same(pair),
                Reverse(pair.either.1.reported.scratch_bytes),
            )
        });
        let same = pairs.iter().filter(|pair| is_same(pair)).count();
        let shown = if all_rows { pairs.len() } else { TOP_ROWS.clamp(pairs.len() - same, pairs.len()) };
        write_rows(&sorted[..shown], out)?;
        write_rest(pairs.len() - shown, "more that match", out)?;
        sorted
            .iter()
            .filter(|pair| !pair.differences.is_empty())
            .try_for_each(|pair| write_details(pair, out))?;
        write_summary(sides, pairs, same, tolerance, out)?;
    }
    context::write_notes(&sides.predicted, out)?;
    context::write_notes(&sides.actual, out)
}

fn write_rows(pairs: &[&Pair<'_>], out: &mut dyn Write) -> io::Result<()> {
    let has_targets = pairs.iter().any(|pair| pair.either.0.target != pairs[0].either.0.target);
    let cells = |pair: &&Pair<'_>| {
        let text = |side: Option<Side<'_>>, metric| side.map(|(_, kernel)| cell_text(metric, kernel, ASCII));
        let both = |metric| match (text(pair.predicted, metric), text(pair.actual, metric)) {
            (Some(predicted), Some(actual)) if predicted != actual => {
                paint(BAD, format!("{predicted} -> {actual}"))
            }
            (predicted, actual) => actual.or(predicted).unwrap_or_default(),
        };
        let verdict = match (pair.predicted, pair.actual) {
            (_, None) => paint(BAD, "only in the IR"),
            (None, _) => paint(BAD, "only compiled"),
            _ if pair.differences.is_empty() => paint(GOOD, "match"),
            _ if pair.agrees() => paint(CAUTION, "close"),
            _ => paint(BAD, "DIFFERS"),
        };
        let scratch = |side| text(side, Metric::Scratch).unwrap_or_else(|| "-".to_owned());
        let mut cells = vec![pair.either.1.label()];
        cells.extend(has_targets.then(|| pair.either.0.target.to_string()));
        cells.extend([scratch(pair.predicted), scratch(pair.actual)]);
        cells.extend([both(Metric::DynamicStack), both(Metric::StaticLds), verdict]);
        cells
    };
    let mut columns = vec![("Kernel", Column::Name)];
    columns.extend(has_targets.then_some(("Target", Column::Text)));
    columns.extend([("Predicted", Column::Number), ("Actual", Column::Number)]);
    columns.extend([("Dynamic", Column::Text), ("LDS", Column::Number), ("Verdict", Column::Text)]);
    write_table(&columns, pairs.iter().map(cells).collect(), out)
}

fn write_details(pair: &Pair<'_>, out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "\n{} on {}",
        paint(STRONG, escape_controls(&pair.either.1.label())),
        pair.either.0.target
    )?;
    let word = |value: &Value| match value {
        Value::Null => "not recorded".to_owned(),
        Value::Bool(is_set) => if *is_set { "yes" } else { "no" }.to_owned(),
        number => number.to_string(),
    };
    for Difference { field, predicted, actual, tolerated } in &pair.differences {
        let name = field.replace('_', " ").replace("lds", "LDS");
        let remark = if *tolerated { " (tolerated)" } else { "" };
        writeln!(out, "  {name}: predicted {}, actual {}{remark}", word(predicted), word(actual))?;
    }
    if let Some((_, kernel)) = pair.predicted.filter(|(_, kernel)| kernel.reported.is_in_doubt()) {
        writeln!(out, "  predicted range: {}", kernel.reported.scratch_range)?;
    }
    let Some(breakdown) = pair.breakdown else { return Ok(()) };
    let parts: Vec<String> = breakdown
        .parts()
        .iter()
        .filter(|(_, bytes)| *bytes != 0)
        .map(|(part, bytes)| format!("{part} {bytes:+}"))
        .collect();
    writeln!(out, "  from {}", parts.join(", "))?;
    breakdown.functions.iter().try_for_each(|frame| {
        let name = short_name(&frame.name);
        writeln!(
            out,
            "  frame of {}: predicted {}, actual {}",
            escape_controls(&name),
            frame.predicted_bytes,
            frame.actual_bytes
        )
    })
}

fn write_summary(
    sides: &Sides,
    pairs: &[Pair<'_>],
    same: usize,
    tolerance: Tolerance,
    out: &mut dyn Write,
) -> io::Result<()> {
    let number = |is: &dyn Fn(&Pair<'_>) -> bool| pairs.iter().filter(|pair| is(pair)).count();
    let agreeing = number(&|pair| pair.agrees());
    let one_sided = number(&|pair| !pair.is_two_sided());
    let counts = [
        (same, "matching"),
        (agreeing - same, "close"),
        (pairs.len() - agreeing - one_sided, "different"),
        (one_sided, "on one side only"),
    ];
    let parts: Vec<String> = counts
        .iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, what)| format!("{number} {what}"))
        .collect();
    writeln!(out, "\n{}: {}.", count(pairs.len(), "kernel"), parts.join(", "))?;

    let predictions = || pairs.iter().filter_map(|pair| Some((pair, pair.predicted?)));
    let misses_size =
        |pair: &Pair<'_>| pair.differences.iter().any(|difference| difference.field == "scratch_bytes");
    let guesses_release = |(unit, _): Side<'_>| {
        unit.codegen().is_some_and(|codegen| matches!(codegen.compiler.from, Basis::Default | Basis::Module))
    };
    let holds = |pair: &Pair<'_>| {
        let predicted = &pair.predicted?.1.reported;
        let actual = &pair.actual?.1.reported;
        (!predicted.scratch_exact)
            .then(|| predicted.scratch_range.covers(SizeRange::exactly(actual.scratch_bytes)))
    };
    let estimates = number(&|pair| holds(pair).is_some());
    let in_range = number(&|pair| holds(pair) == Some(true));
    let remarks = [
        Some("Predicted and Actual are scratch, in bytes per lane.".to_owned()),
        predictions()
            .any(|(_, (_, kernel))| !kernel.reported.scratch_exact)
            .then(|| format!("~ is an estimate. It counts as close within {tolerance}.")),
        (estimates > 0).then(|| {
            format!(
                "{in_range} of {} lie in the range that was predicted.",
                count(estimates, "estimated size")
            )
        }),
        predictions()
            .any(|(pair, _)| misses_size(pair) && !sides.is_measured)
            .then(|| "--measure compiles the IR to show where a difference comes from.".to_owned()),
        predictions()
            .any(|(pair, side)| pair.is_two_sided() && !pair.agrees() && guesses_release(side))
            .then(|| {
                "The compiled code does not name its compiler. If it is not the release above, pass --llvm."
                    .to_owned()
            }),
    ];
    remarks.into_iter().flatten().try_for_each(|remark| writeln!(out, "{}", paint(FAINT, wrap(&remark))))
}
