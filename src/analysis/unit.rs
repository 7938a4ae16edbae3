//! One module or code object, and its kernels.

use serde::Serialize;

use super::symbols::Symbols;
use super::{Kernel, Options};
use crate::containers::TritonLaunch;
use crate::model::Prediction;
use crate::needed::StackAnalysis;
use crate::program::{Figures, Program};
use crate::support::note::Note;
use crate::target::{AssumedSizes, Codegen, Compiler, Language, ModuleFacts, Producer, Target};

#[derive(Debug)]
pub struct Unit {
    /// The file, and the place within it.
    pub source: String,
    pub target: Target,
    pub producer: Option<Producer>,
    pub code_object_version: u32,
    pub kernels: Vec<Kernel>,
    /// The symbols of the kernels that the filter hides.
    pub left_out: Vec<String>,
    pub notes: Vec<Note>,
    /// The call graph with its frames: from IR, or from machine code where that was read. Kept if the options ask.
    pub program: Option<Program>,
    pub evidence: Evidence,
    /// The language that it shows signs of, beside the names of its kernels and its producer.
    pub front_end: Option<Language>,
    /// What Triton recorded beside it.
    pub triton: Option<TritonLaunch>,
}

/// What a unit's figures rest on.
#[derive(Debug)]
pub enum Evidence {
    Ir(Box<IrEvidence>),
    Compiled {
        /// False if the unit's target is only the compiler's placeholder.
        names_processor: bool,
        unread: Option<Unread>,
    },
}

/// Why machine code that was needed could not be read.
#[derive(Debug)]
pub struct Unread {
    pub cause: String,
    /// False if it is for a processor that cannot be disassembled.
    pub is_worker_at_fault: bool,
}

#[derive(Debug)]
pub struct IrEvidence {
    pub codegen: Codegen,
    pub module: ModuleFacts,
    /// Whether a real back end gave the frames of all its kernels.
    pub is_measured: bool,
    /// Why it did not, where that was asked for or a verdict hangs on it.
    pub unmeasured: Option<String>,
    /// Kept with the unit's program.
    pub prediction: Option<Prediction>,
    /// Kept if the options ask. Its function ids differ from those of the unit's program.
    pub as_written: Option<Program>,
    pub symbols: Symbols,
}

impl Unit {
    pub fn ir(&self) -> Option<&IrEvidence> {
        match &self.evidence {
            Evidence::Ir(ir) => Some(ir),
            Evidence::Compiled { .. } => None,
        }
    }

    pub fn origin(&self) -> Origin {
        match self.ir() {
            Some(ir) if ir.is_measured => Origin::Measured,
            Some(_) => Origin::Predicted,
            None => Origin::Compiled,
        }
    }

    /// Under `--measure=risky` some kernels of a predicted unit are measured.
    pub fn origin_of(&self, kernel: &Kernel) -> Origin {
        if kernel.is_measured { Origin::Measured } else { self.origin() }
    }

    pub fn language_of(&self, kernel: &Kernel) -> Language {
        Language::of(&kernel.name, self.producer.as_ref(), self.front_end)
    }

    pub fn codegen(&self) -> Option<&Codegen> {
        Some(&self.ir()?.codegen)
    }

    pub fn prediction(&self) -> Option<&Prediction> {
        self.ir()?.prediction.as_ref()
    }

    pub fn as_written(&self) -> Option<&Program> {
        self.ir()?.as_written.as_ref()
    }

    pub fn names_processor(&self) -> bool {
        !matches!(self.evidence, Evidence::Compiled { names_processor: false, .. })
    }

    pub fn had_kernels(&self) -> bool {
        !self.kernels.is_empty() || !self.left_out.is_empty()
    }

    /// The compiler that made it, or that it is predicted for.
    pub fn compiler(&self) -> Option<Compiler> {
        match self.codegen() {
            Some(codegen) => Some(codegen.compiler.value),
            None => self.producer.as_ref()?.compiler,
        }
    }

    /// Whether its compiler pads a kernel's size for what it cannot bound.
    pub fn adds_assumed_sizes(&self, kernel: &Figures) -> bool {
        AssumedSizes::of(self.compiler(), self.code_object_version, kernel.dynamic_stack.is_some())
            .are_added()
    }

    /// The stack depths of its functions, if its calls are known.
    pub fn stacks<'a>(&'a self, options: &'a Options) -> Option<StackAnalysis<'a>> {
        Some(StackAnalysis::new(self.program.as_ref()?, &options.facts).for_kernels(self.kernels.len()))
    }
}

/// Where a kernel's figures come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Origin {
    /// From IR, through the model.
    Predicted,
    /// From IR, through a real back end.
    Measured,
    /// From a code object or assembly.
    Compiled,
}
