//! The kernel reaches a cycle of calls whose depth nobody has stated.

use crate::analysis::explain::words::{AVOID_FORTRAN_RUNTIME, fact_key, levels_fit, trip};
use crate::commands::lint::context::{Context, NAMES_SHOWN, Remedy, Subject, names};
use crate::commands::lint::draft::{Draft, Drafts};
use crate::names::FORTRAN_RUNTIME_PREFIX;
use crate::needed::{Cause, CauseKind, Cycle};
use crate::program::{FrameSize, Program};

/// The depth for which the remedy shows a stack limit, unless more than half of it fits already.
const EXAMPLE_DEPTH: u64 = 32;
/// What saved registers commonly add to a recursive frame that was estimated from IR, in bytes.
const LEVEL_MARGIN: u64 = 32;
const MEMBERS_LOOKED_AT: usize = 64;

pub fn check<'a>(context: &Context<'a>) -> Drafts<'a> {
    context.each_graph(|subject, stacks, kernel| {
        let program = stacks.program;
        let mut cycles: Vec<(&Cause, &Cycle)> = (subject.causes.of_kind(CauseKind::Recursion))
            .filter_map(|cause| Some((cause, stacks.cycle_of(cause.function())?)))
            .filter(|(_, cycle)| subject.is_dynamic() || !claims_not_to_recurse(program, cycle))
            .collect();
        let stated: Vec<_> = cycles.extract_if(.., |(_, cycle)| cycle.stated_depth.is_some()).collect();
        if cycles.is_empty() {
            return stated
                .into_iter()
                .find_map(|(cause, cycle)| fits_by_estimate(subject, program, cause, cycle));
        }
        cycles.sort_by_key(|(_, cycle)| std::cmp::Reverse((cycle.grows, cycle.level_bytes)));
        let (&(cause, cycle), others) = cycles.split_first()?;
        let others: Vec<&Cause> = others.iter().map(|&(cause, _)| cause).collect();
        let trip = trip(program, cycle, cause.function());
        let name = fact_key(&program[cause.function()].name);
        let draft = match stacks.levels_that_fit(kernel, cycle, subject.grant.bytes) {
            _ if !cycle.grows => {
                let effect = if subject.is_dynamic() {
                    "so the stack is dynamic"
                } else {
                    "which the compiler cannot bound"
                };
                Draft::of_variant(
                    "tail calls",
                    format!("{trip}, {effect}, although only by tail calls that take no stack"),
                )
                .remedy("write it as a loop")
            }
            None => Draft::of_variant("unsized", format!("{trip}, {}", subject.consequence()))
                .remedy("write it as a loop"),
            Some(levels) => {
                growing(context, subject, &trip, cycle, levels, &name, is_estimate(program, cycle))
            }
        };
        let also = format!("there is more recursion in {}", names(program, &others, NAMES_SHOWN));
        let is_in_runtime =
            cause.path.symbols(program).iter().any(|name| name.starts_with(FORTRAN_RUNTIME_PREFIX));
        let draft = if is_in_runtime { draft.remedy(AVOID_FORTRAN_RUNTIME) } else { draft };
        Some(
            draft
                .caused_by(program, cause, "the recursive call")
                .note_if(!others.is_empty(), also)
                .weight(cycle.level_bytes),
        )
    })
}

/// `false-norecurse` reports such a cycle.
fn claims_not_to_recurse(program: &Program, cycle: &Cycle) -> bool {
    cycle.trip.iter().take(MEMBERS_LOOKED_AT).all(|&member| program[member].norecurse == Some(true))
}

fn is_estimate(program: &Program, cycle: &Cycle) -> bool {
    let mut frames = cycle.trip.iter().take(MEMBERS_LOOKED_AT).map(|&member| program[member].frame.size);
    frames.any(|size| matches!(size, FrameSize::Estimate(..)))
}

/// A stated depth multiplies the error of an estimated frame.
fn fits_by_estimate(subject: &Subject<'_>, program: &Program, cause: &Cause, cycle: &Cycle) -> Option<Draft> {
    let depth = cycle.stated_depth?;
    let spare = subject.grant.bytes.checked_sub(subject.kernel.needed.bytes)?;
    if !is_estimate(program, cycle) || spare / depth >= LEVEL_MARGIN {
        return None;
    }
    let trip = trip(program, cycle, cause.function());
    let draft = Draft::of_variant(
        "stated depth",
        format!(
            "{trip}, and its {depth} levels fit only if each takes no more than about {} bytes",
            cycle.level_bytes + spare / depth
        ),
    )
    .caused_by(program, cause, "the recursive call")
    .note(format!(
        "a level is estimated from IR at {} bytes, and saved registers often add to it",
        cycle.level_bytes
    ));
    Some(draft.remedy("check the real frame with `--measure`, or lint the compiled code"))
}

fn growing(
    context: &Context<'_>,
    subject: &Subject<'_>,
    trip: &str,
    cycle: &Cycle,
    levels: u64,
    name: &str,
    is_estimate: bool,
) -> Draft {
    let fit = levels_fit(levels);
    let depth = EXAMPLE_DEPTH.max(levels.saturating_mul(2));
    let bytes = subject.kernel.needed.bytes.saturating_add(cycle.level_bytes.saturating_mul(depth - 1));
    let (Remedy::Setting(deeper) | Remedy::Obstacle(deeper)) = context.how_to_get(subject, bytes);
    let caveat = "that frame is estimated from IR, and saved registers often add to it; `--measure` gives the real one";
    Draft::of_variant(
        "growing",
        format!("{trip}: each level takes {} bytes of stack, and {fit}", cycle.level_bytes),
    )
    .note_if(is_estimate, caveat)
    .note(context.what_a_launch_gets(subject))
    .remedy(format!(
        "write it as a loop, or have its depth checked with `facts.depths.{name} = LEVELS` in \
             scratchlint.toml; for {depth} levels, {deeper}"
    ))
}
