//! Kernels and findings as plain values.

use crate::analysis::{self, Origin, Unit};
use crate::commands::Linted;
use crate::commands::lint::{self, Level};
use crate::needed::Bound;
use crate::program::SpillRisk;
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
    /// The least that the compiler's figure can be.
    pub scratch_least_bytes: u64,
    /// The most. `None` if there is no bound.
    pub scratch_most_bytes: Option<u64>,
    /// For a prediction, whether it or a callee will spill.
    pub spill_risk: Option<SpillRisk>,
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
    /// Where these figures come from. Registers, spills and occupancy are not predicted.
    pub origin: Origin,
    /// Vector registers per lane. Where AGPRs share their file, this counts both.
    pub vgprs: Option<u32>,
    /// The same without AGPRs, as the compiler's remark gives them.
    pub arch_vgprs: Option<u32>,
    /// The LDS that the launch adds, where that is known.
    pub launch_lds_bytes: Option<u64>,
    /// Accumulation registers per lane.
    pub agprs: Option<u32>,
    /// Scalar registers per wave.
    pub sgprs: Option<u32>,
    /// The spills of vector registers in the kernel's own code.
    pub vgpr_spills: Option<u32>,
    /// The same for scalar registers.
    pub sgpr_spills: Option<u32>,
    /// Waves per SIMD.
    pub occupancy: Option<u32>,
    /// The scratch that the whole device sets aside, if a device is named.
    pub device_scratch_bytes: Option<u64>,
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
                kernels: report.kernels().map(Kernel::new).collect(),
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

impl Kernel {
    pub(super) fn new((unit, kernel): (&Unit, &analysis::Kernel)) -> Self {
        Self {
            name: kernel.name.clone(),
            source: unit.source.clone(),
            target: unit.target.to_string(),
            scratch_bytes: kernel.reported.scratch_bytes,
            scratch_exact: kernel.reported.scratch_exact,
            scratch_least_bytes: kernel.reported.scratch_range.least,
            scratch_most_bytes: kernel.reported.scratch_range.most,
            spill_risk: kernel.reported.spill_risk,
            dynamic_stack: kernel.reported.dynamic_stack,
            lds_bytes: kernel.reported.lds_bytes,
            needed_bytes: kernel.needed.bytes,
            needed_bound: kernel.needed.bound,
            granted_bytes: kernel.granted_bytes,
            origin: unit.origin_of(kernel),
            vgprs: kernel.reported.vgprs,
            arch_vgprs: kernel.reported.arch_vgprs,
            launch_lds_bytes: kernel.launch_lds_bytes,
            agprs: kernel.reported.agprs,
            sgprs: kernel.reported.sgprs,
            vgpr_spills: kernel.reported.vgpr_spills,
            sgpr_spills: kernel.reported.sgpr_spills,
            occupancy: kernel.occupancy,
            device_scratch_bytes: kernel.device_scratch_bytes,
        }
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
