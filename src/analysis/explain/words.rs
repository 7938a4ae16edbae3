//! Sizes, cycles and calls as findings and explanations word them.

use crate::launch::{DeviceScratch, Launches};
use crate::names::{display_name, quoted};
use crate::needed::{Bound, Cause, Cycle, Needed, Resolution, StackAnalysis};
use crate::program::{
    CallId, Function, FunctionId, Placement, PressurePeak, Program, SpillRisk, StackObject,
};
use crate::support::phrase::list;

/// How to make compiled code tell its frames. With `-fgpu-rdc`, code is generated only at the link.
pub const SHOW_FRAMES: &str = "compile with `-fstack-size-section` (under `-fgpu-rdc`, link with it)";

pub const AVOID_FORTRAN_RUNTIME: &str = "this is Fortran's runtime, which the compiler calls for such things as \
    `firstprivate` or the assignment of an array: rewrite the line that leads here, with scalars or an explicit loop";

const MOST_OF_A_TRIP: usize = 6;

/// The name as a key of `[facts]`: quoted, and a glob where it is abridged.
pub fn fact_key(symbol: &str) -> String {
    format!("{:?}", display_name(symbol).replace('…', "*"))
}

/// `3016 bytes`, `about 3016 bytes`, `at least 3016 bytes`.
pub fn amount(needed: Needed) -> String {
    let qualifier = match needed.bound {
        Bound::Exact => "",
        Bound::Estimate => "about ",
        Bound::AtLeast if needed.bytes == 0 => return "an unknown amount".into(),
        Bound::AtLeast => "at least ",
    };
    format!("{qualifier}{} bytes", needed.bytes)
}

/// `208 MiB`, `3.25 GiB`.
pub fn large_size(bytes: u64) -> String {
    let (unit, shift) =
        [("GiB", 30), ("MiB", 20)].into_iter().find(|(_, shift)| bytes >> shift > 0).unwrap_or(("KiB", 10));
    let number = format!("{:.2}", bytes as f64 / f64::from(1 << shift));
    format!("{} {unit}", number.trim_end_matches('0').trim_end_matches('.'))
}

/// `208 MiB on the MI210, reallocated at each launch`.
pub fn device_total(scratch: &DeviceScratch) -> String {
    let fate = if scratch.bytes > scratch.retained_bytes { ", reallocated at each launch" } else { "" };
    format!("{} on the {}{fate}", large_size(scratch.bytes), scratch.device)
}

/// `` `a` calls itself``, or `` `a` → `b` → `a` ``.
pub fn trip(program: &Program, cycle: &Cycle, entry: FunctionId) -> String {
    let mut names: Vec<String> =
        cycle.trip_from(entry).take(MOST_OF_A_TRIP).map(|member| quoted(&program[member].name)).collect();
    match &names[..] {
        [] => format!("{} is on a cycle of calls", quoted(&program[entry].name)),
        [only] => format!("{only} calls itself"),
        [first, ..] => {
            let first = first.clone();
            names.extend(
                (cycle.trip.len() > MOST_OF_A_TRIP)
                    .then(|| format!("{} more", cycle.trip.len() - MOST_OF_A_TRIP)),
            );
            format!("{} → {first} is a cycle of calls", names.join(" → "))
        }
    }
}

/// `12 levels fit`.
pub fn levels_fit(levels: u64) -> String {
    match levels {
        0 => "not even one level fits".into(),
        1 => "only 1 level fits, so the first recursive call overflows".into(),
        _ => format!("{levels} levels fit"),
    }
}

/// What an indirect call can reach, and how that is known.
pub fn targets(stacks: &StackAnalysis<'_>, call: CallId) -> String {
    let (resolution, targets) = stacks.targets(call);
    let total = targets.len();
    let names = list(targets.map(|target| quoted(&stacks.program[target].name)), total, 3);
    match resolution {
        Resolution::Unknown => "the target is not known, and no function here fits".into(),
        _ if total == 0 => "the pointer can reach no function".into(),
        Resolution::Stated => format!("by your facts the pointer can reach {names}"),
        Resolution::Table => format!("the pointer comes from constants, and can reach {names}"),
        Resolution::Vtable => {
            format!("the call looks virtual, and by its slot in this module's tables it may reach {names}")
        }
        Resolution::AddressTaken => {
            format!("the target is not known; of the functions whose address is taken, it could be {names}")
        }
    }
}

/// The dynamic alloca that is hardest to bound.
pub fn worst_dynamic_alloca(function: &Function) -> Option<&StackObject> {
    function
        .dynamic_allocas()
        .max_by_key(|object| (object.bytes.is_none(), object.is_unbounded(), object.rounds))
}

/// What a function's dynamic allocas are, and whether moving them to the entry block would do.
pub fn dynamic_allocation(function: &Function) -> (String, bool) {
    let Some(object) = worst_dynamic_alloca(function) else { return ("stack as it runs".into(), false) };
    let named = Some(&object.name).filter(|name| !name.is_empty()).map(|name| format!("`{name}`"));
    let place = match (object.placement, object.rounds) {
        (_, Some(rounds)) => format!("in each of a loop's {rounds} rounds"),
        (Placement::Dynamic { in_loop: true }, None) => "in a loop".into(),
        _ => "outside its entry block".into(),
    };
    let description = match (object.bytes, named) {
        (None, Some(name)) => format!("{name} with a size known only at run time"),
        (None, None) => "stack of a size known only at run time".into(),
        (Some(bytes), Some(name)) => format!("{name} ({bytes} bytes) {place}"),
        (Some(bytes), None) => format!("{bytes} bytes {place}"),
    };
    (description, object.bytes.is_some())
}

/// Why a function's dynamic allocas take more than their size, if they do.
pub fn overallocation(function: &Function) -> Option<String> {
    let factor = Some(function.alloca_factor()).filter(|&factor| factor > 1)?;
    Some(format!(
        "on this processor, the compiler moves the stack pointer by {factor} times what {} allocates as it runs",
        quoted(&function.name)
    ))
}

/// What is open about a cause that machine code does not settle.
pub fn undecided(program: &Program, cause: &Cause) -> String {
    match cause.call {
        Some(_) => format!(
            "the machine code cannot tell whether a callee such as {} lacks `norecurse` or was \
             linked in from another object",
            quoted(&program[cause.function()].name)
        ),
        None => "the machine code cannot tell why".into(),
    }
}

/// `it holds about 201 values at once, for 128 registers`.
pub fn peak_in_words(function: &Function, peak: &PressurePeak) -> String {
    let who = if function.is_kernel { "it".into() } else { quoted(&function.name) };
    if let Some(uncounted) = &peak.uncounted
        && peak.risk < SpillRisk::Likely
    {
        return format!("{who} has `{uncounted}`, whose registers and stack only compiling can tell");
    }
    match peak.live_vgprs {
        None => format!("{who} is too large for its live values to be counted"),
        Some(live) if live * 2 < peak.budget => {
            format!("{who} keeps values across calls or blocks, which may take slots")
        }
        Some(live) => format!("{who} holds about {live} values at once, for {} registers", peak.budget),
    }
}

/// `it took 62% of the traced time, in 120 launches`.
pub fn traced_use(launches: &Launches) -> String {
    let times = if launches.count == 1 { "1 launch".into() } else { format!("{} launches", launches.count) };
    match launches.time_percent() {
        _ if launches.count == 0 => "the trace has no launch of it".into(),
        Some(percent) => format!("it took {percent}% of the traced time, in {times}"),
        None => format!("the trace has {times} of it"),
    }
}
