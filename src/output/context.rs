//! What a result rests on: the compiler that was assumed for each input, and the notes on it.

use std::io::{self, Write};

use super::terminal::{CAUTION, FAINT, STRONG, escape_controls, paint, wrap};
use crate::analysis::{Origin, Report, Unit};
use crate::support::group::grouped;
use crate::support::phrase::count;
use crate::target::Basis;

/// Longer lists of assumptions or of notes are cut short in a table. JSON has them all.
const MOST_LINES: usize = 12;

/// `predicted for gfx90a (from the module); LLVM 22, code object v6, -O2 (by default)`
pub fn assumptions(unit: &Unit) -> String {
    let Some(codegen) = unit.codegen() else {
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
    let verb = match unit.origin() {
        Origin::Measured => "measured",
        _ if unit.kernels.iter().any(|kernel| kernel.is_measured) => {
            "predicted, and measured where in doubt,"
        }
        _ => "predicted",
    };
    let debug_saves = codegen.spills_cfi_saved_regs.then(|| "with the register saves of -g".to_owned());
    format!(
        "{verb} for {}",
        origins.iter().filter_map(group).chain(debug_saves).collect::<Vec<_>>().join("; ")
    )
}

/// A list that is short enough to be read.
pub fn first_notes(notes: Vec<impl ToString>) -> Vec<String> {
    let mut lines: Vec<String> = notes.iter().take(MOST_LINES).map(ToString::to_string).collect();
    if notes.len() > MOST_LINES {
        lines.push(format!("... and {} more; --format json has them all", notes.len() - MOST_LINES));
    }
    lines
}

pub fn write_assumptions<'a>(
    units: impl IntoIterator<Item = &'a Unit>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let groups = grouped(units.into_iter().map(|unit| (assumptions(unit), unit)), |(text, _)| text.clone());
    let line = |same: &Vec<(String, &Unit)>| {
        let (text, first) = &same[0];
        let subject = if same.len() == 1 {
            escape_controls(&first.source).into_owned()
        } else {
            count(same.len(), "input")
        };
        wrap(&format!("{}: {text}", paint(STRONG, subject)))
    };
    first_notes(Vec::from_iter(groups.iter().map(line)))
        .iter()
        .try_for_each(|line| writeln!(out, "{line}"))?;
    if groups.is_empty() { Ok(()) } else { writeln!(out) }
}

/// The assumptions for the IR among the inputs. Compiled code needs none.
pub fn write_ir_assumptions(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    write_assumptions(report.units.iter().filter(|unit| unit.codegen().is_some()), out)
}

/// Names the settings file, since it may have been found where the user does not expect one.
pub fn write_settings_file(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let Some(file) = &report.settings_file else { return Ok(()) };
    writeln!(out, "{}", paint(FAINT, escape_controls(&format!("Settings are from {}.", file.display()))))
}

pub fn write_notes(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    write_settings_file(report, out)?;
    first_notes(report.all_notes()).iter().try_for_each(|note| write_note(note, out))
}

pub fn write_note(note: &str, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}", wrap(&format!("{} {}", paint(CAUTION, "note:"), escape_controls(note))))
}
