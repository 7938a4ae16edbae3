//! The causes of a dynamic stack, in words.

use std::io::{self, Write};

use crate::analysis::Kernel;
use crate::explain::words::{dynamic_allocation, levels_fit, targets, trip, undecided};
use crate::need::{CallPath, Cause, CauseKind, Causes, Stacks};
use crate::phrase::abridged;
use crate::program::{FunctionId, Program};
use crate::render::terminal::{CAUTION, FAINT, inert, paint};
use crate::symbol::{brief, quoted};

pub const CALLS_NOT_READ: &str = "scratchlint cannot tell why: the kernel's calls were not read";
const CAUSES_PER_KIND: usize = 8;
/// Of a longer call path, this many calls at each end are shown.
const PATH_ENDS: usize = 3;

pub fn describe(stacks: &Stacks<'_>, cause: &Cause, function: FunctionId, kernel: &Kernel) -> String {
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
pub fn caveat(stacks: &Stacks<'_>, causes: &Causes, function: FunctionId) -> Option<&'static str> {
    (causes.list.last()?.kind < CauseKind::MissingNorecurse && stacks.hides_norecurse(function))
        .then_some("the machine code cannot tell whether other callees also lack `norecurse`")
}

pub fn write(
    stacks: &Stacks<'_>,
    causes: &Causes,
    (function, kernel): (FunctionId, &Kernel),
    all: bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    for of_kind in causes.list.chunk_by(|a, b| a.kind == b.kind) {
        let shown = if all || of_kind.len() == CAUSES_PER_KIND + 1 { of_kind.len() } else { CAUSES_PER_KIND };
        for cause in of_kind.iter().take(shown) {
            let description = describe(stacks, cause, function, kernel);
            writeln!(out, "    {}: {}", paint(CAUTION, cause.kind.label()), inert(&description))?;
            let place = cause.location(stacks.program).map(|location| format!("at {location}"));
            let path = (cause.path.hops.len() > 1).then(|| arrows(stacks.program, &cause.path));
            let trail: Vec<String> = path.into_iter().chain(place).collect();
            if !trail.is_empty() {
                writeln!(out, "      {}", paint(FAINT, inert(&trail.join(", "))))?;
            }
        }
        if let Some(more) = of_kind.len().checked_sub(shown).filter(|&more| more > 0) {
            writeln!(
                out,
                "    {}: {more} more; `--all` lists them",
                paint(CAUTION, of_kind[0].kind.label())
            )?;
        }
    }
    if let Some(caveat) = caveat(stacks, causes, function) {
        writeln!(out, "    {}", paint(FAINT, caveat))?;
    }
    if causes.is_cut_short {
        writeln!(
            out,
            "    There are more than can be listed for so many kernels; choose one with `--kernel`."
        )?;
    }
    Ok(())
}

fn arrows(program: &Program, path: &CallPath) -> String {
    abridged(path.symbols(program).into_iter().map(brief).collect(), PATH_ENDS, path.omitted).join(" → ")
}
