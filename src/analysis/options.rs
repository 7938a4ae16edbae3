//! What to analyse, and under which assumptions.

use super::Criteria;
use crate::launch;
use crate::names::NameGlob;
use crate::needed;
use crate::target::{IrOptions, Measure, Target};

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub ir: IrOptions,
    pub launch: launch::Settings,
    pub facts: needed::Facts,
    pub filter: Filter,
    pub detail: Detail,
    /// For a command that gives a verdict.
    pub criteria: Option<Criteria>,
    /// Count the live registers of compiled or measured code.
    pub pressure: bool,
    /// Look up the size of each kernel's machine code.
    pub counts_code: bool,
    /// Count them where they have source lines, but in a large object only for kernels with scratch.
    pub lists_source: bool,
    /// Of a kernel's scratch instructions only its spills are looked at, so one that has none need not be decoded.
    pub only_spills: bool,
    /// Where source text may be read from, besides the project.
    pub source_roots: Vec<std::path::PathBuf>,
}

impl Options {
    /// Whether a file of IR is never compiled, however open its figures are.
    pub fn only_predicts(&self) -> bool {
        self.ir.measure == Measure::Nothing || (self.ir.measure == Measure::Unset && self.criteria.is_none())
    }
}

/// How much of each unit outlives its analysis.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    #[default]
    Figures,
    /// Also `program` and `prediction`, as far as the figures took reading them.
    Calls,
    /// Those two in full, with all that explains the figures.
    Program,
    /// Also the module as written.
    Source,
}

/// Which kernels to keep. An empty list keeps all.
#[derive(Debug, Clone, Default)]
pub struct Filter {
    pub kernels: Vec<NameGlob>,
    pub targets: Vec<Target>,
}

impl Filter {
    pub fn keeps_kernel(&self, name: &str) -> bool {
        self.kernels.is_empty() || self.kernels.iter().any(|glob| glob.matches(name))
    }

    pub fn keeps_target(&self, target: &Target) -> bool {
        self.targets.is_empty() || self.targets.iter().any(|wanted| wanted.runs(target))
    }

    pub fn is_empty(&self) -> bool {
        self.kernels.is_empty() && self.targets.is_empty()
    }
}
