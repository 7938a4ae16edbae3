//! The result of an analysis.

use serde::Serialize;

use crate::backend::Prediction;
use crate::need::Needed;
use crate::problem::Problem;
use crate::program::{Figures, FunctionId, Program};
use crate::target::{ModuleFacts, Producer, Target, Toolchain};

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
    pub kernels: Vec<Kernel>,
    pub notes: Vec<String>,
    /// The call graph with its frames: from IR, or from machine code where that was read.
    pub program: Option<Program>,
    // The rest is for IR only.
    pub toolchain: Option<Toolchain>,
    pub facts: Option<ModuleFacts>,
    pub prediction: Option<Prediction>,
    /// The module as written. Its function ids differ from those of `program`.
    pub source_program: Option<Program>,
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
    /// Waves per SIMD, where registers are known.
    pub occupancy: Option<u32>,
    /// Its place in the unit's `program`.
    pub function: Option<FunctionId>,
    pub notes: Vec<String>,
}
