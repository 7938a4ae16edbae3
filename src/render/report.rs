//! Kernels as a table and as JSON.

use std::io::{self, Write};

use serde::Serialize;

use super::json::{KernelJson, write_document};
use super::terminal::{Column, write_table};
use crate::analysis::Report;
use crate::symbol::short_name;

pub fn json(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    #[derive(Serialize)]
    struct Body<'a> {
        kernels: Vec<KernelJson<'a>>,
    }
    let kernels = report.kernels().map(|(unit, kernel)| KernelJson::new(unit, kernel)).collect();
    write_document(Body { kernels }, &report.problems, out)
}

pub fn table(report: &Report, all: bool, out: &mut dyn Write) -> io::Result<()> {
    let mut kernels: Vec<_> = report.kernels().map(|(_, kernel)| kernel).collect();
    kernels.sort_by_key(|kernel| std::cmp::Reverse(kernel.reported.scratch_bytes));
    let shown = kernels.iter().take(if all { usize::MAX } else { 20 });
    let rows =
        shown.map(|kernel| vec![short_name(&kernel.name).into(), kernel.reported.scratch_bytes.to_string()]);
    write_table(&[("Kernel", Column::Name), ("Scratch", Column::Number)], rows.collect(), out)
}
