//! The causes of a kernel's figures, as a tree and as JSON.

mod causes;
mod frames;
mod json;
mod text;

use std::collections::BTreeMap;

pub use json::json;
pub use text::text;

use super::terminal::count;
use crate::analysis::{Origin, Report, Unit};
use crate::target::Basis;

const MOST_REMARKS: usize = 8;

/// What a unit's IR was taken to be compiled with. `None` for compiled code.
pub fn assumptions(unit: &Unit) -> Option<String> {
    let toolchain = unit.toolchain.as_ref()?;
    let assumed = |from| if from == Basis::Default { " (assumed)" } else { "" };
    Some(format!(
        "{} LLVM {}{}, {}{}, code object version {}, -O{}",
        if unit.origin == Origin::Measured { "measured with" } else { "predicted for" },
        toolchain.llvm.value,
        assumed(toolchain.llvm.from),
        toolchain.cpu.value,
        assumed(toolchain.cpu.from),
        toolchain.cov.value,
        toolchain.opt_level.value,
    ))
}

/// The notes on the inputs, each once.
pub fn remarks(report: &Report) -> Vec<String> {
    let mut sources: BTreeMap<&str, (&str, usize)> = BTreeMap::new();
    for unit in &report.units {
        unit.notes.iter().for_each(|note| sources.entry(note).or_insert((&unit.source, 0)).1 += 1);
    }
    let left_out = sources.len().saturating_sub(MOST_REMARKS);
    let of_units = sources.into_iter().take(MOST_REMARKS).map(|(note, (first, units))| match units {
        1 => format!("{first}: {note}"),
        _ => format!("{first} and {} more: {note}", units - 1),
    });
    let more = (left_out > 0).then(|| format!("`scratchlint report` has {}", count(left_out, "more note")));
    report.notes.iter().cloned().chain(of_units).chain(more).collect()
}
