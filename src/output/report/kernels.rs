//! The table of kernels, worst first, and its summary.

use std::io::{self, Write};

use crate::analysis::{Cell, Kernel, Metric, Options, Report, Unit, When};
use crate::needed::Bound;
use crate::output::columns::{ASCII, cell_text, column, shown_for};
use crate::output::terminal::{BAD, Column, FAINT, TOP_ROWS, paint, write_narrowing_table, write_rest};
use crate::program::SpillRisk;
use crate::support::phrase::count;

type Row<'a> = (&'a Unit, &'a Kernel);

pub fn write(report: &Report, options: &Options, all_rows: bool, out: &mut dyn Write) -> io::Result<()> {
    let rows = report.in_order();
    let shown = &rows[..if all_rows { rows.len() } else { rows.len().min(TOP_ROWS) }];
    let has_targets = rows.iter().any(|(unit, _)| unit.target != rows[0].0.target);
    let is_all_triton = rows.iter().all(|(_, kernel)| kernel.configuration.is_some());
    let has_sources = is_all_triton || rows.iter().any(|(unit, _)| unit.source != rows[0].0.source);
    let metrics = shown_for(shown.iter().map(|&(_, kernel)| kernel));

    let mut columns = vec![("Kernel", Column::Name)];
    if has_targets {
        columns.push(("Target", Column::Text));
    }
    let essential = columns.len()
        + metrics.iter().rposition(|metric| metric.figure().when == When::Always).map_or(0, |last| last + 1);
    columns.extend(metrics.iter().map(|&metric| column(metric)));
    if has_sources {
        columns.push((if is_all_triton { "Configuration" } else { "Source" }, Column::Name));
    }
    let cells = |&(unit, kernel): &Row<'_>| {
        let mut cells = vec![label_with_line(kernel)];
        if has_targets {
            cells.push(unit.target.to_string());
        }
        cells.extend(metrics.iter().map(|&metric| cell(metric, kernel)));
        if has_sources {
            // The folders of Triton's cache are named by a hash, which tells nothing.
            cells.push(
                kernel.configuration.map_or_else(|| unit.source.clone(), |options| options.to_string()),
            );
        }
        cells
    };
    write_narrowing_table(&columns, essential, shown.iter().map(cells).collect(), out)?;
    write_rest(rows.len() - shown.len(), "more", out)?;
    writeln!(out, "\n{}", summary(&rows))?;
    writeln!(out, "{}", paint(FAINT, legend(shown, &report.runtimes(options))))
}

fn label_with_line(kernel: &Kernel) -> String {
    match &kernel.users_line {
        Some(place) => format!("{} at {}", kernel.label(), place.briefly()),
        None => kernel.label(),
    }
}

fn cell(metric: Metric, kernel: &Kernel) -> String {
    let text = cell_text(metric, kernel, ASCII);
    if metric.of(kernel) == Cell::Unknown {
        paint(FAINT, text)
    } else if (metric.figure().is_alarming)(kernel) {
        paint(BAD, text)
    } else {
        text
    }
}

fn summary(rows: &[Row<'_>]) -> String {
    let number = |has: &dyn Fn(&Kernel) -> bool| rows.iter().filter(|(_, kernel)| has(kernel)).count();
    let counts = [
        (number(&|kernel| kernel.reported.has_dynamic_stack()), "with a dynamic stack"),
        (number(&Kernel::spills_vgprs), "with VGPR spills"),
        (number(&|kernel| kernel.reported.spill_risk == Some(SpillRisk::Likely)), "likely to spill"),
        (number(&Kernel::falls_short), "short of stack"),
        (number(&|kernel| kernel.occupancy == Some(0)), "with too much LDS to launch"),
    ];
    let mut parts = vec![format!("{} with scratch", number(&|kernel| kernel.reported.scratch_bytes > 0))];
    parts.extend(
        counts.iter().filter(|(number, _)| *number > 0).map(|(number, what)| format!("{number} {what}")),
    );
    format!("{}: {}.", count(rows.len(), "kernel"), parts.join(", "))
}

fn legend(shown: &[Row<'_>], runtimes: &str) -> String {
    let any = |has: &dyn Fn(&Kernel) -> bool| shown.iter().any(|(_, kernel)| has(kernel));
    let marks = [
        (
            any(&|kernel| !kernel.reported.scratch_exact || kernel.needed.bound == Bound::Estimate),
            "~ is an estimate",
        ),
        (
            any(&|kernel| kernel.needed.bound == Bound::AtLeast || kernel.has_unknown_lds()),
            ">= is a lower bound",
        ),
        (any(&|kernel| kernel.reported.is_in_doubt()), "--measure=risky settles the ranges"),
        (any(&|kernel| kernel.reported.dynamic_stack.is_none()), "? is not recorded"),
    ];
    let mut text = if any(&|kernel| !kernel.has_one_stack_size()) {
        format!("Stack is in bytes per lane; Granted is under runtime {runtimes}.")
    } else {
        "Scratch is in bytes per lane.".into()
    };
    let used: Vec<&str> = marks.iter().filter(|(is_used, _)| *is_used).map(|&(_, meaning)| meaning).collect();
    if !used.is_empty() {
        text += &format!("\n{}.", used.join("; "));
    }
    text
}
