//! Advice as a table for each kernel, or as a patch.

use std::io::{self, Write};

use super::columns::{ASCII, cell_text, column, shown_for_variants};
use super::context::{write_ir_assumptions, write_notes};
use super::terminal::{Column, FAINT, STRONG, escape_controls, paint, wrap, write_table};
use crate::analysis::{Kernel, Unit};
use crate::commands::advise::{Advice, Choice, KernelAdvice, TriedOn};
use crate::support::phrase::count;

pub fn text(advised: &Advice, out: &mut dyn Write) -> io::Result<()> {
    let report = &advised.report;
    write_ir_assumptions(report, out)?;
    let mut troubled = 0;
    let mut helped = 0;
    for (unit, kernel, advice) in advised.by_kernel() {
        // A kernel that was only near another wave is not worth a word if that is out of reach.
        let is_in_trouble = kernel.reported.scratch_bytes > 0
            || kernel.reported.has_dynamic_stack()
            || kernel.occupancy == Some(0);
        if is_in_trouble || !advice.choices.is_empty() || !advice.notes.is_empty() {
            write_kernel(unit, kernel, advice, out)?;
            troubled += 1;
        }
        helped += usize::from(!advice.choices.is_empty());
    }
    write_notes(report, out)?;
    match (report.kernels().count(), troubled) {
        (0, _) => Ok(()),
        (total, 0) => writeln!(out, "Nothing to gain in {}.", count(total, "kernel")),
        (total, _) => {
            writeln!(out, "A change helps {helped} of {}.", count(total, "kernel"))?;
            let choices = || advised.by_kernel().flat_map(|(.., advice)| &advice.choices);
            if choices().any(Choice::has_patch) {
                writeln!(out, "`--format patch` writes the first edit of each as a diff.")?;
            }
            if choices().any(|choice| choice.tried_on() == TriedOn::Ir) {
                writeln!(
                    out,
                    "{}",
                    paint(FAINT, "What was tried on IR can come out differently from the source.")
                )?;
            }
            writeln!(
                out,
                "{}",
                paint(FAINT, "These are resources that the compiler gave. Nothing was timed on a GPU.")
            )
        }
    }
}

/// What a diff cannot hold goes to `remarks`.
pub fn patch(advised: &Advice, out: &mut dyn Write, remarks: &mut dyn Write) -> io::Result<()> {
    let selection = advised.selection();
    out.write_all(selection.patch.diff().as_bytes())?;
    if selection.patch.is_empty() && selection.remarks.is_empty() {
        writeln!(remarks, "There is no edit to offer, so the patch is empty.")?;
    }
    selection.remarks.iter().try_for_each(|remark| writeln!(remarks, "{}", escape_controls(remark)))
}

fn write_kernel(unit: &Unit, kernel: &Kernel, advice: &KernelAdvice, out: &mut dyn Write) -> io::Result<()> {
    let configuration = kernel.configuration.map(|options| format!("  {options}")).unwrap_or_default();
    writeln!(out, "{}  {}{configuration}", paint(STRONG, escape_controls(&kernel.label())), unit.target)?;
    let metrics = shown_for_variants(advice.variants(kernel));
    let row = |number: String, change: String, kernel: &Kernel| {
        let mut cells = vec![number, change];
        cells.extend(metrics.iter().map(|&metric| cell_text(metric, kernel, ASCII)));
        cells
    };
    let mut columns = vec![(" ", Column::Number), ("Change", Column::Name)];
    columns.extend(metrics.iter().map(|&metric| column(metric)));
    let mut rows = vec![row(String::new(), "as it is".into(), kernel)];
    rows.extend(
        (1..)
            .zip(&advice.choices)
            .map(|(number, choice)| row(format!("{number}"), choice.how().replace('`', ""), &choice.after)),
    );
    write_table(&columns, rows, out)?;

    let mut remarks = Vec::new();
    for (number, choice) in (1..).zip(&advice.choices) {
        let place = choice
            .changes
            .iter()
            .find_map(|change| change.location.as_ref())
            .map(|place| format!("at {}", place.whole_line()));
        let parts = Vec::from_iter(place.into_iter().chain(choice.costs.iter().cloned()));

        remarks.extend((!parts.is_empty()).then(|| format!("{number}: {}", parts.join("; "))));
    }
    remarks.extend(advice.choices.is_empty().then(|| advice.verdict(kernel)));
    remarks.extend(advice.notes.iter().map(|note| format!("note: {note}")));
    remarks.iter().try_for_each(|remark| writeln!(out, "{}", wrap(&escape_controls(remark))))?;
    writeln!(out)
}
