//! What an [`Analyzer`](super::Analyzer) returns.

use crate::analysis::{self, Report, Unit};
use crate::lint::{self, Level};
use crate::need::Bound;
use crate::problem::Problem;

/// Kernels, what the lints found in them, and what could not be read.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Analysis {
    /// One for each kernel and code object, in input order.
    pub kernels: Vec<Kernel>,
    /// Every lint, at its default level.
    pub findings: Vec<Finding>,
    /// The inputs that gave no result. Finding no kernel at all is a problem too.
    pub problems: Vec<Problem>,
    /// What was assumed or could not be checked.
    pub notes: Vec<String>,
}

/// A kernel's figures. Stack sizes are in bytes per lane.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Kernel {
    /// Its symbol.
    pub name: String,
    /// The file, and the place within it.
    pub source: String,
    /// The processor and its features, such as `gfx90a:xnack-`.
    pub target: String,
    /// `.amdhsa_private_segment_fixed_size`: predicted for IR, actual for compiled code.
    pub scratch_bytes: u64,
    /// True only if `scratch_bytes` cannot differ from the compiler's.
    pub scratch_exact: bool,
    /// `None` where the compiler does not record it.
    pub dynamic_stack: Option<bool>,
    /// Static LDS, per work-group.
    pub lds_bytes: u64,
    /// How deep the stack can really get.
    pub needed_bytes: u64,
    /// How far `needed_bytes` can be relied on.
    pub needed_bound: Bound,
    /// The stack that a launch gets.
    pub granted_bytes: u64,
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
}

impl Analysis {
    pub(super) fn new(report: &Report, findings: Vec<lint::Finding>) -> Self {
        Self {
            kernels: report.kernels().map(|(unit, kernel)| Kernel::new(unit, kernel)).collect(),
            findings: findings.into_iter().map(Finding::new).collect(),
            problems: report.problems.clone(),
            notes: report.all_notes(),
        }
    }

    /// Whether every input was read and no finding is an error: what exit status 0 means for `lint`.
    pub fn is_clean(&self) -> bool {
        self.problems.is_empty() && self.findings.iter().all(|finding| finding.level < Level::Error)
    }
}

impl Kernel {
    fn new(unit: &Unit, kernel: &analysis::Kernel) -> Self {
        Self {
            name: kernel.name.clone(),
            source: unit.source.clone(),
            target: unit.target.to_string(),
            scratch_bytes: kernel.reported.scratch_bytes,
            scratch_exact: kernel.reported.scratch_exact,
            dynamic_stack: kernel.reported.dynamic_stack,
            lds_bytes: kernel.reported.lds_bytes,
            needed_bytes: kernel.needed.bytes,
            needed_bound: kernel.needed.bound,
            granted_bytes: kernel.granted_bytes,
        }
    }
}

impl Finding {
    fn new(finding: lint::Finding) -> Self {
        let lint::Finding { rule, level, name, message, remedy, path, location, .. } = finding;
        Self { rule, level, name, message, remedy, path, location: location.map(|place| place.to_string()) }
    }
}
