//! A kernel's figures as the cells of a table, for the terminal, Markdown and the page alike.

use super::terminal::Column;
use crate::analysis::explain::words::large_size;
use crate::analysis::{Cell, Kernel, Metric, When};
use crate::needed::Bound;

/// What stands before an estimate, and before a lower bound.
#[derive(Clone, Copy)]
pub struct Signs(&'static str, &'static str);

pub const ASCII: Signs = Signs("~", ">=");
/// In Markdown, `~` would strike text through.
pub const TYPESET: Signs = Signs("≈", "≥");

pub fn cell_text(metric: Metric, kernel: &Kernel, signs: Signs) -> String {
    match metric.of(kernel) {
        Cell::Unknown | Cell::Bound(_) => "-".into(),
        Cell::Unrecorded => "?".into(),
        Cell::Flag(is_set) => if is_set { "yes" } else { "no" }.into(),
        Cell::Amount(amount, Bound::Exact) => amount.to_string(),
        Cell::Amount(amount, Bound::Estimate) => format!("{}{amount}", signs.0),
        Cell::Amount(amount, Bound::AtLeast) => format!("{}{amount}", signs.1),
        Cell::LargeSize(bytes) => large_size(bytes),
        Cell::Range(range) => range.to_string(),
        Cell::Risk(risk) => risk.word().into(),
    }
}

/// Whether its cells line up on the right.
pub fn is_number(metric: Metric) -> bool {
    !matches!(metric.of(&Kernel::default()), Cell::Flag(_) | Cell::Unrecorded)
}

/// Its title and alignment in the terminal.
pub fn column(metric: Metric) -> (&'static str, Column) {
    (metric.figure().title, if is_number(metric) { Column::Number } else { Column::Text })
}

/// The columns that a table of these kernels has, from left to right.
pub fn shown_for<'a>(kernels: impl Iterator<Item = &'a Kernel> + Clone) -> Vec<Metric> {
    let is_shown = |metric: &Metric| {
        let mut cells = kernels.clone().map(|kernel| metric.of(kernel));
        match metric.figure().when {
            When::Always => true,
            When::Known => cells.any(|cell| cell != Cell::Unknown),
            When::NotZero => cells.any(|cell| matches!(cell, Cell::Amount(1.., _))),
            When::Alarming => kernels.clone().any(metric.figure().is_alarming),
            When::StacksDiffer => kernels.clone().any(|kernel| !kernel.has_one_stack_size()),
            When::Never => false,
        }
    };
    let mut metrics = Vec::from_iter(Metric::ALL.iter().copied().filter(is_shown));
    metrics.sort_by_key(|metric| metric.figure().rank);
    metrics
}

/// The columns of a table that sets variants of one kernel side by side: the usual ones, and any that they differ in.
pub fn shown_for_variants<'a>(kernels: impl Iterator<Item = &'a Kernel> + Clone) -> Vec<Metric> {
    const USUAL: [Metric; 5] =
        [Metric::Scratch, Metric::Vgprs, Metric::Agprs, Metric::VgprSpills, Metric::Occupancy];
    let is_telling = |metric: &Metric| {
        let amounts = Vec::from_iter(kernels.clone().map(|kernel| metric.amount(kernel)));
        match metric {
            Metric::DynamicStack => amounts.contains(&Some(1)),
            Metric::Lds => amounts.iter().any(|amount| *amount != amounts[0]),
            _ => USUAL.contains(metric),
        }
    };
    shown_for(kernels.clone()).into_iter().filter(is_telling).collect()
}
