//! The result of an analysis.

use std::cmp::Reverse;

use serde::Serialize;

use super::Options;
use super::unlinked::Symbols;
use crate::backend::Prediction;
use crate::group::grouped;
use crate::need::{Needed, Stacks};
use crate::phrase::and_more;
use crate::problem::Problem;
use crate::program::{Figures, FunctionId, Program};
use crate::symbol::short_name;
use crate::target::{Codegen, Compiler, ModuleFacts, Producer, Target, assumes_sizes};

#[derive(Debug, Default)]
pub struct Report {
    /// In input order.
    pub units: Vec<Unit>,
    /// Not empty if any input was unreadable, or if no kernel was found at all.
    pub problems: Vec<Problem>,
    /// Remarks on the inputs as a whole, such as how many unrelated files were passed over.
    pub notes: Vec<String>,
}

impl Report {
    pub fn kernels(&self) -> impl Iterator<Item = (&Unit, &Kernel)> {
        self.units.iter().flat_map(|unit| unit.kernels.iter().map(move |kernel| (unit, kernel)))
    }

    pub fn worst_first(&self) -> Vec<(&Unit, &Kernel)> {
        let mut kernels: Vec<_> = self.kernels().collect();
        kernels.sort_by_key(|(_, kernel)| Reverse(kernel.gravity()));
        kernels
    }

    /// The notes on its units, each said once for all that share it.
    pub fn notes_on_units(&self) -> impl Iterator<Item = String> {
        folded(self.units.iter().map(|unit| (&unit.source, &unit.notes)))
    }

    /// The same for its kernels.
    pub fn notes_on_kernels(&self) -> impl Iterator<Item = String> {
        folded(self.kernels().map(|(_, kernel)| (&kernel.name, &kernel.notes)))
    }

    pub fn all_notes(&self) -> Vec<String> {
        self.notes.iter().cloned().chain(self.notes_on_units()).chain(self.notes_on_kernels()).collect()
    }
}

fn folded<'a>(subjects: impl Iterator<Item = (&'a String, &'a Vec<String>)>) -> impl Iterator<Item = String> {
    let notes = subjects.flat_map(|(subject, notes)| notes.iter().map(move |note| (subject, note)));
    grouped(notes, |&(_, note)| note).into_iter().map(|same| {
        let others = and_more(same.len() - 1);
        format!("{}{others}: {}", short_name(same[0].0), same[0].1)
    })
}

/// One IR module or one code object.
#[derive(Debug)]
pub struct Unit {
    /// The file, and the place within it.
    pub source: String,
    pub target: Target,
    pub origin: Origin,
    pub producer: Option<Producer>,
    pub code_object_version: u32,
    /// False if `target` is only the compiler's placeholder.
    pub names_processor: bool,
    pub kernels: Vec<Kernel>,
    /// The symbols of the kernels that the filter hides.
    pub left_out: Vec<String>,
    /// Why a step that some of its figures depend on failed: measuring, or reading machine code.
    pub failure: Option<String>,
    pub notes: Vec<String>,
    /// The call graph with its frames: from IR, or from machine code where that was read.
    pub program: Option<Program>,
    // The rest is for IR only.
    pub codegen: Option<Codegen>,
    pub facts: Option<ModuleFacts>,
    pub prediction: Option<Prediction>,
    /// The module as written. Its function ids differ from those of `program`.
    pub source_program: Option<Program>,
    pub symbols: Symbols,
}

impl Unit {
    pub fn had_kernels(&self) -> bool {
        !self.kernels.is_empty() || !self.left_out.is_empty()
    }

    /// The compiler that made it, or that it is predicted for.
    pub fn compiler(&self) -> Option<Compiler> {
        let modelled = self.codegen.as_ref().map(|codegen| codegen.compiler.value);
        modelled.or_else(|| self.producer.as_ref()?.compiler)
    }

    /// Whether its compiler pads a kernel's size with a guess for what it cannot bound.
    pub fn compiler_guesses(&self) -> bool {
        assumes_sizes(self.compiler(), self.code_object_version)
    }

    /// The stack depths of its functions, if its calls are known.
    pub fn stacks<'a>(&'a self, options: &'a Options) -> Option<Stacks<'a>> {
        Some(Stacks::new(self.program.as_ref()?, &options.facts).for_kernels(self.kernels.len()))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Predicted,
    Measured,
    Compiled,
}

#[derive(Debug, Clone, Default)]
pub struct Kernel {
    pub name: String,
    pub reported: Figures,
    pub needed: Needed,
    pub granted_bytes: u64,
    /// What the whole of the named device sets aside for it.
    pub device_scratch_bytes: Option<u64>,
    /// Waves per SIMD, where registers are known.
    pub occupancy: Option<u32>,
    /// Its place in the unit's `program`.
    pub function: Option<FunctionId>,
    pub notes: Vec<String>,
}

impl Kernel {
    pub fn falls_short(&self) -> bool {
        self.needed.bytes > self.granted_bytes
    }

    /// Larger for a kernel that deserves attention sooner. The default is one with no stack and no LDS.
    pub fn gravity(&self) -> (bool, bool, u64, u64, u32, u64) {
        let reported = &self.reported;
        let (scratch, spills) = (reported.scratch_bytes, reported.vgpr_spills.unwrap_or(0));
        (
            self.falls_short(),
            reported.has_dynamic_stack(),
            scratch,
            self.needed.bytes,
            spills,
            reported.lds_bytes,
        )
    }
}
