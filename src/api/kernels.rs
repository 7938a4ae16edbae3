//! Kernels and findings as plain values.

use crate::analysis::KernelEntry as Kernel;
use crate::commands::Linted;
use crate::commands::lint::{self, Level};
use crate::support::problem::Problem;

/// Kernels, what the lints found in them, and what could not be read.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Analysis {
    /// One for each kernel and code object, in input order.
    pub kernels: Vec<Kernel>,
    /// What the lints found.
    pub findings: Vec<Finding>,
    /// The inputs that gave no result. Finding no kernel at all is a problem too.
    pub problems: Vec<Problem>,
    /// What was assumed or could not be checked.
    pub notes: Vec<String>,
    /// The lowest level that fails.
    failing: Level,
}

/// What one lint says about one kernel.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Finding {
    /// The lint's name, such as `stack-overflow`.
    pub rule: &'static str,
    /// How serious it is.
    pub level: Level,
    /// The kernel's symbol, or the function's where no kernel is concerned.
    pub name: String,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub remedy: String,
    /// The call path, as symbols from the kernel down.
    pub path: Vec<String>,
    /// `file:line:column`, where there is debug information.
    pub location: Option<String>,
    /// The processor and its features, which tell apart the findings in a fat binary.
    pub target: String,
    /// The file that it was found in, and the place within it.
    pub source: String,
    /// Facts that support it.
    pub notes: Vec<String>,
}

impl Analysis {
    pub(super) fn new(linted: Result<Linted, Problem>) -> Self {
        match linted {
            Ok(Linted { report, findings, failing, .. }) => Self {
                kernels: report.kernels().map(|(unit, kernel)| Kernel::new(unit, kernel)).collect(),
                findings: findings.iter().map(Finding::new).collect(),
                notes: report.all_notes().into_iter().map(|note| note.text).collect(),
                problems: report.problems,
                failing,
            },
            Err(problem) => Self {
                kernels: Vec::new(),
                findings: Vec::new(),
                notes: Vec::new(),
                problems: vec![problem],
                failing: Level::Error,
            },
        }
    }

    /// Whether every input was read and no finding is an error: what exit status 0 means for `lint`.
    pub fn is_clean(&self) -> bool {
        self.problems.is_empty() && self.findings.iter().all(|finding| finding.level < self.failing)
    }
}

impl Finding {
    pub(super) fn new(finding: &lint::Finding) -> Self {
        let lint::Finding {
            rule, level, name, message, remedy, path, location, target, source, notes, ..
        } = finding.clone();
        let (location, target) = (location.map(|place| place.to_string()), target.to_string());
        Self { rule, level, name, message, remedy, path, location, target, source, notes }
    }
}
