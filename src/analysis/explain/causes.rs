//! The causes of a dynamic stack, each with its path and its words.

use serde::Serialize;

use super::words::{dynamic_allocation, levels_fit, targets, trip, undecided};
use crate::analysis::Kernel;
use crate::names::quoted;
use crate::needed::{Cause, CauseKind, Causes, Resolution, StackAnalysis};
use crate::program::{FunctionId, Location};

/// How many of a cycle's functions or a call's targets are listed.
const MOST_LISTED: usize = 32;

pub struct ExplainedCause<'a> {
    pub kind: CauseKind,
    /// Symbols from the kernel down.
    pub path: Vec<&'a str>,
    /// How many functions `path` leaves out before its last.
    pub path_omits: usize,
    pub is_certain: bool,
    pub message: String,
    pub location: Option<&'a Location>,
    pub detail: Option<CauseDetail>,
}

/// Field names are JSON keys.
#[derive(Debug, Clone, Serialize)]
#[serde(untagged)]
pub enum CauseDetail {
    Recursion { cycle: Vec<String>, bytes_per_level: u64, levels_that_fit: Option<u64> },
    Indirect { targets: Vec<String>, target_count: usize, targets_from: Resolution },
}

impl<'a> ExplainedCause<'a> {
    pub(super) fn new(
        stacks: &StackAnalysis<'a>,
        cause: &Cause,
        function: FunctionId,
        kernel: &Kernel,
    ) -> Self {
        Self {
            kind: cause.kind,
            path: cause.path.symbols(stacks.program),
            path_omits: cause.path.omitted,
            is_certain: cause.is_certain,
            message: describe(stacks, cause, function, kernel),
            location: cause.location(stacks.program),
            detail: detail(stacks, cause, function, kernel),
        }
    }

    /// For a dynamic stack in code whose calls are not known.
    pub(super) fn unread(kernel: &'a Kernel) -> Self {
        Self {
            kind: CauseKind::Unknown,
            path: vec![&kernel.name],
            path_omits: 0,
            is_certain: false,
            message: "scratchlint cannot tell why: the kernel's calls were not read".into(),
            location: None,
            detail: None,
        }
    }
}

fn detail<'a>(
    stacks: &StackAnalysis<'a>,
    cause: &Cause,
    function: FunctionId,
    kernel: &Kernel,
) -> Option<CauseDetail> {
    let program = stacks.program;
    let name = |id: FunctionId| program[id].name.clone();
    match cause.kind {
        CauseKind::Recursion => {
            let cycle = stacks.cycle_of(cause.function())?;
            Some(CauseDetail::Recursion {
                cycle: cycle.trip_from(cause.function()).take(MOST_LISTED).map(name).collect(),
                bytes_per_level: cycle.level_bytes,
                levels_that_fit: stacks.levels_that_fit(function, cycle, kernel.granted_bytes),
            })
        }
        CauseKind::IndirectCall => {
            let (targets_from, targets) = stacks.targets(cause.call?);
            let target_count = targets.len();
            Some(CauseDetail::Indirect {
                targets: targets.take(MOST_LISTED).map(name).collect(),
                target_count,
                targets_from,
            })
        }
        _ => None,
    }
}

fn describe(stacks: &StackAnalysis<'_>, cause: &Cause, function: FunctionId, kernel: &Kernel) -> String {
    let program = stacks.program;
    let last = &program[cause.function()];
    let name = quoted(&last.name);
    match (cause.kind, stacks.cycle_of(cause.function())) {
        (CauseKind::Recursion, Some(cycle)) => {
            let trip = trip(program, cycle, cause.function());
            let claim = if last.norecurse == Some(true) { " in spite of `norecurse`" } else { "" };
            let stated = cycle.stated_depth.map(|depth| format!(" (you state {depth})")).unwrap_or_default();
            match stacks.levels_that_fit(function, cycle, kernel.granted_bytes) {
                Some(levels) => format!(
                    "{trip}{claim}: {} bytes a level, and {}{stated}",
                    cycle.level_bytes,
                    levels_fit(levels)
                ),
                None => format!("{trip}{claim}, and takes no more stack for it"),
            }
        }
        (CauseKind::Recursion, None) => format!("{name} recurses"),
        (CauseKind::ExternalCall, _) if last.is_defined => {
            format!("{name} was in another object when its caller was compiled")
        }
        (CauseKind::ExternalCall, _) => format!("{name} is not defined here"),
        (CauseKind::IndirectCall, _) => {
            format!("in {name}, {}", cause.call.map(|call| targets(stacks, call)).unwrap_or_default())
        }
        (CauseKind::DynamicAlloca, _) => format!("{name} allocates {}", dynamic_allocation(last).0),
        (CauseKind::AssemblyCall, _) => format!("{name} makes a call that the compiler does not see"),
        (CauseKind::MissingNorecurse, _) if cause.is_certain => {
            format!("{name} is on no cycle, but lacks `norecurse`")
        }
        (CauseKind::MissingNorecurse, _) => {
            format!("{name} is on no cycle, and may be the callee that lacks `norecurse`")
        }
        (CauseKind::Unknown, _) => undecided(program, cause),
    }
}

/// What machine code leaves open beside the causes that it shows.
pub(super) fn caveat(
    stacks: &StackAnalysis<'_>,
    causes: &Causes,
    function: FunctionId,
) -> Option<&'static str> {
    (causes.list.last()?.kind < CauseKind::MissingNorecurse && stacks.hides_norecurse(function))
        .then_some("the machine code cannot tell whether other callees also lack `norecurse`")
}
