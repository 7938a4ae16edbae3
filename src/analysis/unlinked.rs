//! Finds IR whose figures will change when it is linked.

use std::cell::LazyCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Origin, Report, Unit};
use crate::problem::Problem;
use crate::program::{Linkage, Program};
use crate::symbol::quoted;

/// The functions of OpenMP's device runtime, which is linked last.
const OPENMP_RUNTIME: &str = "__kmpc_";

/// The functions that a module of IR takes from others, and gives them.
#[derive(Debug, Default)]
pub struct Symbols {
    imported: Vec<String>,
    exported: Vec<String>,
    /// It came in an offload wrapper, as from `-fgpu-rdc`, so it is sure to be linked before it runs.
    is_relocatable: bool,
}

impl Symbols {
    pub fn of(program: &Program, is_relocatable: bool) -> Self {
        let mut is_called = vec![false; program.functions.len()];
        program.direct_calls().for_each(|(_, callee)| is_called[callee] = true);
        let mut symbols = Self { is_relocatable, ..Self::default() };
        for (function, is_called) in program.functions.iter().zip(is_called) {
            symbols.exported.extend(function.body.aliases.iter().cloned());
            if !function.is_defined && is_called {
                symbols.imported.push(function.name.clone());
            } else if function.is_defined && !function.is_kernel && function.linkage != Linkage::Local {
                symbols.exported.push(function.name.clone());
            }
        }
        symbols
    }
}

impl Report {
    pub(super) fn note_unlinked(&mut self) {
        for (position, advice) in self.unlinked() {
            self.units[position].notes.push(advice);
        }
        for unit in self.units.iter_mut().filter(|unit| !unit.kernels.is_empty()) {
            if unit.symbols.imported.iter().any(|name| name.starts_with(OPENMP_RUNTIME)) {
                unit.notes.push(
                    "OpenMP's runtime is not linked in yet, so calls to it make stacks dynamic; \
                     the linked program has the real figures"
                        .into(),
                );
            }
        }
    }

    /// For a gate, which would let a callee in another object grow unseen.
    pub fn require_linking(&mut self) {
        let certain =
            self.unlinked().into_iter().find(|&(position, _)| self.units[position].symbols.is_relocatable);
        self.problems
            .extend(certain.map(|(position, advice)| Problem::new(&self.units[position].source, advice)));
    }

    /// The position of each module with kernels that calls into another input, and what to do about it.
    fn unlinked(&self) -> Vec<(usize, String)> {
        let imports =
            || self.units.iter().flat_map(|unit| unit.symbols.imported.iter().map(move |name| (unit, name)));
        let mut exporters: FxHashMap<(&str, &str), Option<&Unit>> =
            imports().map(|(unit, name)| ((&*unit.target.processor, &**name), None)).collect();
        if exporters.is_empty() {
            return Vec::new();
        }
        for unit in &self.units {
            for name in &unit.symbols.exported {
                exporters.entry((&unit.target.processor, name)).and_modify(|exporter| *exporter = Some(unit));
            }
        }
        // A kernel that the inputs also hold in compiled form is counted in full there.
        let compiled = LazyCell::new(|| {
            let kernels = self.kernels().filter(|(unit, _)| unit.origin == Origin::Compiled);
            FxHashSet::from_iter(kernels.map(|(unit, kernel)| (&unit.target.processor, &kernel.name)))
        });
        let is_open = |unit: &Unit| {
            !unit.symbols.imported.is_empty()
                && unit
                    .kernels
                    .iter()
                    .any(|kernel| !compiled.contains(&(&unit.target.processor, &kernel.name)))
        };
        let with_kernels = self.units.iter().enumerate().filter(|(_, unit)| is_open(unit));
        with_kernels.filter_map(|(position, unit)| {
            let exporter = |name| exporters.get(&(&*unit.target.processor, name)).copied().flatten();
            let (name, other) = unit.symbols.imported.iter().find_map(|name| Some((name, exporter(name)?)))?;
            let advice = format!(
                "its figures leave out {}, which {} defines; if they are one program, pass --link or give the linked file",
                quoted(name),
                other.source
            );
            Some((position, advice))
        }).collect()
    }
}
