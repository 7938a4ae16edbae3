//! What a result rests on: the compiler that was assumed for each input, and the notes on it.

use std::io::{self, Write};

use serde::Serialize;

use super::terminal::{CAUTION, STRONG, inert, paint, wrap};
use crate::analysis::{Origin, Report, Unit};
use crate::phrase::count;
use crate::symbol::short_name;
use crate::target::{Basis, Target, Toolchain};

/// Longer lists of assumptions or of notes are cut short in a table. JSON has them all.
const MOST_LINES: usize = 12;

/// An entry of `inputs`: one module or code object.
#[derive(Serialize)]
pub struct UnitJson<'a> {
    source: &'a str,
    target: &'a Target,
    origin: Origin,
    producer: Option<&'a str>,
    code_object_version: u32,
    kernel_count: usize,
    assumed: Option<&'a Toolchain>,
    notes: &'a [String],
}

impl<'a> UnitJson<'a> {
    pub fn new(unit: &'a Unit) -> Self {
        Self {
            source: &unit.source,
            target: &unit.target,
            origin: unit.origin,
            producer: unit.producer.as_ref().map(|producer| producer.text.as_str()),
            code_object_version: unit.code_object_version,
            kernel_count: unit.kernels.len(),
            assumed: unit.toolchain.as_ref(),
            notes: &unit.notes,
        }
    }
}

/// `predicted for gfx90a, LLVM 22 (default), code object v6 (default), -O2 (default)`
pub fn assumptions(unit: &Unit) -> String {
    let Some(toolchain) = &unit.toolchain else {
        return format!("compiled for {}, code object v{}", unit.target, unit.code_object_version);
    };
    let mut settings = vec![
        (toolchain.cpu.value.to_string(), toolchain.cpu.from),
        (format!("LLVM {}", toolchain.llvm.value), toolchain.llvm.from),
        (format!("code object v{}", toolchain.cov.value), toolchain.cov.from),
        (format!("-O{}", toolchain.opt_level.value), toolchain.opt_level.from),
    ];
    if toolchain.wave_size.value != toolchain.hardware().default_wave_size {
        settings.push((format!("wave{}", toolchain.wave_size.value), toolchain.wave_size.from));
    }
    let origins = [
        (Basis::Option, ""),
        (Basis::Object, " (from the object)"),
        (Basis::Compiler, " (the compiler that was run)"),
        (Basis::Module, " (from the module)"),
        (Basis::Default, " (by default)"),
    ];
    let group = |(basis, origin): &(Basis, &str)| {
        let texts: Vec<&str> =
            settings.iter().filter(|(_, from)| from == basis).map(|(text, _)| text.as_str()).collect();
        (!texts.is_empty()).then(|| texts.join(", ") + origin)
    };
    let verb = if unit.origin == Origin::Measured { "measured" } else { "predicted" };
    format!("{verb} for {}", origins.iter().filter_map(group).collect::<Vec<_>>().join("; "))
}

/// Each distinct text in order of first appearance, with the first thing that it is about and how many.
fn distinct<'a>(items: impl Iterator<Item = (String, &'a str)>) -> Vec<(String, &'a str, usize)> {
    let (mut found, mut positions) = (Vec::<(String, &str, usize)>::new(), rustc_hash::FxHashMap::default());
    for (text, subject) in items {
        let position = *positions.entry(text.clone()).or_insert(found.len());
        match found.get_mut(position) {
            Some((_, _, number)) => *number += 1,
            None => found.push((text, subject, 1)),
        }
    }
    found
}

fn write_lines(lines: Vec<String>, out: &mut dyn Write) -> io::Result<()> {
    lines.iter().take(MOST_LINES).try_for_each(|line| writeln!(out, "{line}"))?;
    match lines.len().saturating_sub(MOST_LINES) {
        0 => Ok(()),
        more => writeln!(out, "... and {more} more; --format json has them all"),
    }
}

pub fn write_assumptions<'a>(
    units: impl IntoIterator<Item = &'a Unit>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let line = |(text, source, number): (String, &str, usize)| {
        let subject = if number == 1 { inert(source).into_owned() } else { count(number, "input") };
        wrap(&format!("{}: {text}", paint(STRONG, subject)))
    };
    let groups = distinct(units.into_iter().map(|unit| (assumptions(unit), unit.source.as_str())));
    write_lines(groups.into_iter().map(line).collect(), out)?;
    writeln!(out)
}

pub fn write_notes(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let of_units = report
        .units
        .iter()
        .flat_map(|unit| unit.notes.iter().map(|note| (note.clone(), unit.source.as_str())));
    let of_kernels = report
        .kernels()
        .flat_map(|(_, kernel)| kernel.notes.iter().map(|note| (note.clone(), kernel.name.as_str())));
    let about = |(note, subject, number): (String, &str, usize)| match number {
        1 => format!("{}: {note}", short_name(subject)),
        _ => format!("{} and {} more: {note}", short_name(subject), number - 1),
    };
    let notes = report
        .notes
        .iter()
        .cloned()
        .chain(distinct(of_units).into_iter().chain(distinct(of_kernels)).map(about));
    write_lines(
        notes.map(|note| wrap(&format!("{} {}", paint(CAUTION, "note:"), inert(&note)))).collect(),
        out,
    )
}
