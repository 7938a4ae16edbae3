//! The table of kernels, worst first, and its summary.

use std::io::{self, Write};

use crate::analysis::{Kernel, Options, Report, Unit};
use crate::explain::words::large_size;
use crate::need::Bound;
use crate::phrase::count;
use crate::program::Figures;
use crate::render::terminal::{
    BAD, CAUTION, Column, FAINT, TOP_ROWS, paint, write_narrowing_table, write_rest,
};
use crate::symbol::short_name;

type Row<'a> = (&'a Unit, &'a Kernel);
type Cell<'a> = &'a dyn Fn(&Row<'_>) -> String;

/// The columns up to LDS stay however narrow the terminal is.
const ESSENTIAL_AFTER_NAME: usize = 5;

/// `208`, or `~208` for an estimate.
pub fn scratch_text(figures: &Figures) -> String {
    format!("{}{}", if figures.scratch_exact { "" } else { "~" }, figures.scratch_bytes)
}

pub fn dynamic_text(figures: &Figures) -> &'static str {
    figures.dynamic_stack.map_or("?", |is_dynamic| if is_dynamic { "yes" } else { "no" })
}

fn needed_text(kernel: &Kernel) -> String {
    let mark = match kernel.needed.bound {
        Bound::Exact => "",
        Bound::Estimate => "~",
        Bound::AtLeast => ">=",
    };
    let text = format!("{mark}{}", kernel.needed.bytes);
    if kernel.falls_short() { paint(BAD, text) } else { text }
}

pub fn write(report: &Report, options: &Options, all_rows: bool, out: &mut dyn Write) -> io::Result<()> {
    let rows = report.worst_first();
    let shown = &rows[..if all_rows { rows.len() } else { rows.len().min(TOP_ROWS) }];

    let varies = |differs: fn(&Unit, &Unit) -> bool| rows.iter().any(|(unit, _)| differs(unit, rows[0].0));
    let has_targets = varies(|one, other| one.target != other.target);
    let has_registers = shown.iter().any(|(_, kernel)| kernel.reported.vgprs.is_some());
    let has_agprs = shown.iter().any(|(_, kernel)| kernel.reported.agprs.is_some_and(|count| count > 0));
    let has_device = shown.iter().any(|(_, kernel)| kernel.device_scratch_bytes.is_some());
    let known = |number: Option<u32>| number.map_or_else(|| paint(FAINT, "-"), |number| number.to_string());
    let dynamic = |figures: &Figures| match dynamic_text(figures) {
        "yes" => paint(CAUTION, "yes"),
        other => other.to_owned(),
    };
    let candidates: [(&str, Column, bool, Cell<'_>); 14] = [
        ("Kernel", Column::Name, true, &|(_, kernel)| short_name(&kernel.name).into()),
        ("Target", Column::Text, has_targets, &|(unit, _)| unit.target.to_string()),
        ("Scratch", Column::Number, true, &|(_, kernel)| scratch_text(&kernel.reported)),
        ("Dynamic", Column::Text, true, &|(_, kernel)| dynamic(&kernel.reported)),
        ("Needs", Column::Number, true, &|(_, kernel)| needed_text(kernel)),
        ("Gets", Column::Number, true, &|(_, kernel)| kernel.granted_bytes.to_string()),
        ("LDS", Column::Number, true, &|(_, kernel)| kernel.reported.lds_bytes.to_string()),
        ("On device", Column::Number, has_device, &|(_, kernel)| {
            kernel.device_scratch_bytes.map_or_else(|| paint(FAINT, "-"), large_size)
        }),
        ("VGPRs", Column::Number, has_registers, &|(_, kernel)| known(kernel.reported.vgprs)),
        ("Spills", Column::Number, has_registers, &|(_, kernel)| known(kernel.reported.vgpr_spills)),
        ("Waves", Column::Number, has_registers, &|(_, kernel)| known(kernel.occupancy)),
        ("AGPRs", Column::Number, has_agprs, &|(_, kernel)| known(kernel.reported.agprs)),
        ("SGPRs", Column::Number, has_registers, &|(_, kernel)| known(kernel.reported.sgprs)),
        ("Source", Column::Name, varies(|one, other| one.source != other.source), &|(unit, _)| {
            unit.source.clone()
        }),
    ];
    let chosen = || candidates.iter().filter(|(_, _, is_wanted, _)| *is_wanted);
    let columns: Vec<(&str, Column)> = chosen().map(|&(title, kind, _, _)| (title, kind)).collect();
    let cells = shown.iter().map(|row| chosen().map(|(_, _, _, cell)| cell(row)).collect()).collect();
    write_narrowing_table(&columns, 1 + usize::from(has_targets) + ESSENTIAL_AFTER_NAME, cells, out)?;
    write_rest(rows.len() - shown.len(), "more", out)?;
    writeln!(out, "\n{}", summary(&rows))?;
    writeln!(out, "{}", paint(FAINT, legend(shown, options)))
}

fn summary(rows: &[Row<'_>]) -> String {
    let number = |has: &dyn Fn(&Kernel) -> bool| rows.iter().filter(|(_, kernel)| has(kernel)).count();
    let counts = [
        (number(&|kernel| kernel.reported.has_dynamic_stack()), "with a dynamic stack"),
        (number(&|kernel| kernel.reported.vgpr_spills.is_some_and(|spills| spills > 0)), "with VGPR spills"),
        (number(&Kernel::falls_short), "short of stack"),
    ];
    let mut parts = vec![format!("{} with scratch", number(&|kernel| kernel.reported.scratch_bytes > 0))];
    parts.extend(
        counts.iter().filter(|(number, _)| *number > 0).map(|(number, what)| format!("{number} {what}")),
    );
    format!("{}: {}.", count(rows.len(), "kernel"), parts.join(", "))
}

fn legend(shown: &[Row<'_>], options: &Options) -> String {
    let any = |has: &dyn Fn(&Kernel) -> bool| shown.iter().any(|(_, kernel)| has(kernel));
    let marks = [
        (
            any(&|kernel| !kernel.reported.scratch_exact || kernel.needed.bound == Bound::Estimate),
            "~ is an estimate",
        ),
        (any(&|kernel| kernel.needed.bound == Bound::AtLeast), ">= is a lower bound"),
        (any(&|kernel| kernel.reported.dynamic_stack.is_none()), "? is not recorded"),
    ];
    let mut text = format!("Stack is in bytes per lane; Gets is under runtime {}.", options.launch.runtime());
    let used: Vec<&str> = marks.iter().filter(|(is_used, _)| *is_used).map(|&(_, meaning)| meaning).collect();
    if !used.is_empty() {
        text += &format!("\n{}.", used.join("; "));
    }
    text
}
