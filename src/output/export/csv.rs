//! CSV for spreadsheets. Columns are named after the JSON keys; add new ones at the end.

use std::borrow::Cow;
use std::io::{self, Write};

use rayon::prelude::*;
use serde::Serialize;

use crate::analysis::{Kernel, Metric, Report, Unit};
use crate::commands::diff::Diff;
use crate::commands::gate::{COMPARED, Trend, Verdict};
use crate::commands::lint::Finding;
use crate::names::{Demangled, demangle};
use crate::output::gate::words::cause_line;
use crate::output::terminal::escape_controls;

/// The figures follow these.
const KERNEL_COLUMNS: &str = "name,demangled,source,target,origin";
/// The order that readers rely on. Any other figure comes after these.
const FIRST_FIGURES: &str = "scratch_bytes,scratch_exact,dynamic_stack,private_segment_enabled,flat_scratch_init,\
    lds_bytes,vgprs,agprs,sgprs,vgpr_spills,sgpr_spills,occupancy,needed_bytes,needed_bound,granted_bytes,\
    device_scratch_bytes,arch_vgprs,launch_lds_bytes,total_lds_bytes,takes_dynamic_lds,scratch_least_bytes,\
    scratch_most_bytes,scratch_range,spill_risk,callee_vgpr_spills,needs_hostcall,total_vgpr_spills";
const FINDING_COLUMNS: &str = "rule,level,name,demangled,target,source,file,line,message,remedy";
/// The old and the new value of each figure follow these.
const ROW_COLUMNS: &str = "name,demangled,old_name,target,trend";
const CHANGE_COLUMNS: &str = "kind,name,demangled,target,metric,old,new,message,cause,source";

pub fn kernels(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let rows: Vec<(&Unit, &Kernel)> = report.listed();
    let readable = Demangled::of(rows.iter().map(|(_, kernel)| kernel.name.as_str()));
    let mut metrics = Metric::ALL.to_vec();
    metrics.sort_by_cached_key(|metric| {
        FIRST_FIGURES.split(',').position(|key| key == metric.figure().key).unwrap_or(usize::MAX)
    });
    let keys = Vec::from_iter(metrics.iter().map(|metric| metric.figure().key));
    write(&format!("{KERNEL_COLUMNS},{}", keys.join(",")), &rows, out, |&(unit, kernel)| {
        (
            (text(&kernel.name), text(&readable.get(&kernel.name)).into_owned()),
            (text(&unit.source), &unit.target, unit.origin_of(kernel)),
            Vec::from_iter(metrics.iter().map(|metric| metric.of(kernel))),
        )
    })
}

pub fn findings(findings: &[Finding], out: &mut dyn Write) -> io::Result<()> {
    write(FINDING_COLUMNS, findings, out, |finding| {
        let location = finding.location.as_ref();
        (
            (finding.rule, finding.level, names(&finding.name), &finding.target, text(&finding.source)),
            (location.map(|location| text(&location.file)), location.map(|location| location.line)),
            (text(&finding.message), text(&finding.remedy.replace('\n', " ")).into_owned()),
        )
    })
}

pub fn changes(verdict: &Verdict, out: &mut dyn Write) -> io::Result<()> {
    write(CHANGE_COLUMNS, &verdict.changes, out, |change| {
        let cause = change.cause.as_ref().map(|cause| text(&cause_line(cause)).into_owned());
        (
            (change.kind, names(&change.name), &change.target, change.metric),
            (change.old.to_string(), change.new.to_string()),
            (text(&change.message), cause, change.source.as_deref().map(text)),
        )
    })
}

pub fn rows(diff: &Diff, out: &mut dyn Write) -> io::Result<()> {
    let keys = COMPARED.iter().map(|metric| metric.figure().key).chain(["code_bytes"]);
    let figures: String = keys.map(|key| format!(",old_{key},new_{key}")).collect();
    write(&format!("{ROW_COLUMNS}{figures}"), &diff.rows.changed, out, |row| {
        let sides = [row.old.as_ref(), row.new.as_ref()];
        let values = COMPARED.map(|metric| sides.map(|side| side.map(|side| side.value(metric).to_string())));
        (
            (names(&row.name), row.old.as_ref().map(|old| text(&old.name))),
            (&row.target, row.trend().map(Trend::word)),
            (values, sides.map(|side| side?.code_bytes)),
        )
    })
}

/// Writes the header even where there are no rows. Rows are formatted on all cores.
fn write<'a, T: Sync, Row: Serialize>(
    header: &str,
    items: &'a [T],
    out: &mut dyn Write,
    row: impl Fn(&'a T) -> Row + Sync,
) -> io::Result<()> {
    writeln!(out, "{header}")?;
    let format = |items: &'a [T]| -> io::Result<Vec<u8>> {
        let mut writer = ::csv::WriterBuilder::new().has_headers(false).from_writer(Vec::new());
        items.iter().try_for_each(|item| writer.serialize(row(item)))?;
        writer.into_inner().map_err(|error| error.into_error())
    };
    let blocks: Vec<Vec<u8>> = items.par_chunks(1024).map(format).collect::<io::Result<_>>()?;
    blocks.iter().try_for_each(|block| out.write_all(block))
}

fn names(symbol: &str) -> (Cow<'_, str>, String) {
    (text(symbol), text(&demangle(symbol)).into_owned())
}

/// Text that a spreadsheet will not take for a formula, nor a CI log for a command.
fn text(text: &str) -> Cow<'_, str> {
    let plain = escape_controls(text);
    let is_formula = plain.trim_start().starts_with(['=', '+', '-', '@']) && text != "-";
    if is_formula || plain.trim_start().starts_with("::") { format!("'{plain}").into() } else { plain }
}
