//! What a result rests on: the compiler that was assumed for each input, and the notes on it.

use std::io::{self, Write};

use serde::Serialize;

use super::terminal::{CAUTION, STRONG, inert, paint, wrap};
use crate::analysis::{Origin, Report, Unit};
use crate::group::grouped;
use crate::phrase::count;
use crate::target::{Basis, Chosen, Codegen, RocmVersion, Target};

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
    assumed: Option<AssumedJson<'a>>,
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
            assumed: unit.codegen.as_ref().map(AssumedJson::new),
            notes: &unit.notes,
        }
    }
}

/// The settings that a prediction is for.
#[derive(Serialize)]
struct AssumedJson<'a> {
    llvm: Chosen<u32>,
    rocm: Option<RocmVersion>,
    cpu: &'a Chosen<Target>,
    cov: &'a Chosen<u32>,
    opt_level: &'a Chosen<u8>,
    wave_size: &'a Chosen<u32>,
    external_call_bytes: u64,
    dynamic_alloca_bytes: u64,
    spill_cfi_saved_regs: bool,
    optimized_at_link: bool,
    stands_in_for: Option<String>,
    is_approximate: bool,
}

impl<'a> AssumedJson<'a> {
    fn new(codegen: &'a Codegen) -> Self {
        let compiler = codegen.compiler.value;
        Self {
            llvm: Chosen { value: compiler.llvm, from: codegen.compiler.from },
            rocm: compiler.rocm(),
            cpu: &codegen.cpu,
            cov: &codegen.cov,
            opt_level: &codegen.opt_level,
            wave_size: &codegen.wave_size,
            external_call_bytes: codegen.external_call_bytes,
            dynamic_alloca_bytes: codegen.dynamic_alloca_bytes,
            spill_cfi_saved_regs: codegen.spills_cfi_saved_regs,
            optimized_at_link: codegen.optimizes_at_link,
            stands_in_for: codegen.stands_in_for.map(|compiler| compiler.to_string()),
            is_approximate: codegen.is_approximate,
        }
    }
}

/// `predicted for gfx90a (from the module); LLVM 22, code object v6, -O2 (by default)`
pub fn assumptions(unit: &Unit) -> String {
    let Some(codegen) = &unit.codegen else {
        return format!("compiled for {}, code object v{}", unit.target, unit.code_object_version);
    };
    let mut settings = vec![
        (codegen.cpu.value.to_string(), codegen.cpu.from),
        (codegen.compiler.value.to_string(), codegen.compiler.from),
        (format!("code object v{}", codegen.cov.value), codegen.cov.from),
        (format!("-O{}", codegen.opt_level.value), codegen.opt_level.from),
    ];
    if codegen.wave_size.value != codegen.hardware().default_wave_size {
        settings.push((format!("wave{}", codegen.wave_size.value), codegen.wave_size.from));
    }
    let origins = [
        (Basis::Option, ""),
        (Basis::Object, " (from the object)"),
        (Basis::Compiler, " (the compiler's release)"),
        (Basis::Command, " (from the compile command)"),
        (Basis::Module, " (from the module)"),
        (Basis::Default, " (by default)"),
    ];
    let group = |(basis, origin): &(Basis, &str)| {
        let texts: Vec<&str> =
            settings.iter().filter(|(_, from)| from == basis).map(|(text, _)| text.as_str()).collect();
        (!texts.is_empty()).then(|| texts.join(", ") + origin)
    };
    let verb = if unit.origin == Origin::Measured { "measured" } else { "predicted" };
    let debug_saves = codegen.spills_cfi_saved_regs.then(|| "with the register saves of -g".to_owned());
    format!(
        "{verb} for {}",
        origins.iter().filter_map(group).chain(debug_saves).collect::<Vec<_>>().join("; ")
    )
}

/// A list that is short enough to be read.
pub fn first_notes(mut lines: Vec<String>) -> Vec<String> {
    let more = lines.len().saturating_sub(MOST_LINES);
    lines.truncate(MOST_LINES);
    lines.extend((more > 0).then(|| format!("... and {more} more; --format json has them all")));
    lines
}

pub fn write_assumptions<'a>(
    units: impl IntoIterator<Item = &'a Unit>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let groups = grouped(units.into_iter().map(|unit| (assumptions(unit), unit)), |(text, _)| text.clone());
    let line = |same: &Vec<(String, &Unit)>| {
        let (text, first) = &same[0];
        let subject =
            if same.len() == 1 { inert(&first.source).into_owned() } else { count(same.len(), "input") };
        wrap(&format!("{}: {text}", paint(STRONG, subject)))
    };
    first_notes(groups.iter().map(line).collect()).iter().try_for_each(|line| writeln!(out, "{line}"))?;
    if groups.is_empty() { Ok(()) } else { writeln!(out) }
}

/// The same for the IR among the inputs. Compiled code needs no assumptions.
pub fn write_ir_assumptions(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    write_assumptions(report.units.iter().filter(|unit| unit.codegen.is_some()), out)
}

pub fn write_notes(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    first_notes(report.all_notes()).iter().try_for_each(|note| write_note(note, out))
}

pub fn write_note(note: &str, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}", wrap(&format!("{} {}", paint(CAUTION, "note:"), inert(note))))
}
