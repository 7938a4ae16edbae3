//! Finds IR whose figures will change when it is linked.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Origin, Report, Unit};
use crate::names::{OPENMP_RUNTIME_PREFIX, quoted};
use crate::support::note::NoteKind;
use crate::support::problem::{Problem, ProblemKind};

pub fn add_notes(report: &mut Report) {
    for (position, advice) in unlinked(report) {
        report.units[position].notes.push(NoteKind::Unlinked.note(advice));
    }
    for unit in report.units.iter_mut().filter(|unit| !unit.kernels.is_empty()) {
        if imports(unit).iter().any(|name| name.starts_with(OPENMP_RUNTIME_PREFIX)) {
            unit.notes.push(NoteKind::Unlinked.note(
                "OpenMP's runtime is not linked in yet, so calls to it make stacks dynamic; \
                 the linked program has the real figures",
            ));
        }
    }
}

/// For a gate, which would let a callee in another object grow unseen.
pub fn must_be_linked(report: &Report) -> Option<Problem> {
    let is_relocatable = |unit: &Unit| unit.ir().is_some_and(|ir| ir.symbols.is_relocatable);
    let (position, advice) =
        unlinked(report).into_iter().find(|&(position, _)| is_relocatable(&report.units[position]))?;
    Some(ProblemKind::Unchecked.at(&report.units[position].source, advice))
}

fn imports(unit: &Unit) -> &[String] {
    unit.ir().map_or(&[], |ir| &ir.symbols.imported)
}

/// The position of each module with kernels that calls into another input, and what to do about it.
fn unlinked(report: &Report) -> Vec<(usize, String)> {
    let exporters = exporters(report);
    if exporters.is_empty() {
        return Vec::new();
    }
    // A kernel that the inputs also hold in compiled form is counted in full there.
    let compiled = report.kernels().filter(|(unit, _)| unit.origin() == Origin::Compiled);
    let compiled: FxHashSet<_> =
        compiled.map(|(unit, kernel)| (&unit.target.processor, &kernel.name)).collect();
    let mut found = Vec::new();
    for (position, unit) in report.units.iter().enumerate() {
        let processor = &unit.target.processor;
        let import = imports(unit).iter().find_map(|name| Some((name, exporters.get(&(processor, name))?)));
        if let Some((name, exporter)) = import
            && unit.kernels.iter().any(|kernel| !compiled.contains(&(processor, &kernel.name)))
        {
            let advice = format!(
                "its figures leave out {}, which {} defines; if they are one program, pass --link or give the \
                 linked file",
                quoted(name),
                exporter.source
            );
            found.push((position, advice));
        }
    }
    found
}

/// By processor and name, the module that defines a function which another calls.
fn exporters(report: &Report) -> FxHashMap<(&String, &String), &Unit> {
    let mut wanted = FxHashSet::default();
    for unit in &report.units {
        wanted.extend(imports(unit).iter().map(|name| (&unit.target.processor, name)));
    }
    let mut exporters = FxHashMap::default();
    for unit in &report.units {
        let exported = unit.ir().into_iter().flat_map(|ir| &ir.symbols.exported);
        let keys = exported.map(|name| (&unit.target.processor, name));
        exporters.extend(keys.filter(|key| wanted.contains(key)).map(|key| (key, unit)));
    }
    exporters
}
