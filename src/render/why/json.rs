//! `why` for programs.

use std::io::{self, Write};

use serde::Serialize;

use crate::analysis::{Kernel, Options, Report, Unit};
use crate::explain::guess::guesses;
use crate::explain::lds;
use crate::launch::Limiter;
use crate::need::{Cause, CauseKind, Resolution, Stacks, Step};
use crate::program::{FrameParts, FunctionId, Placement, Program};
use crate::render::context::UnitJson;
use crate::render::json::{KernelJson, LocationJson, write_document};

/// How many of a frame's objects, a cycle's functions or a call's targets are listed.
const MOST_LISTED: usize = 32;

#[derive(Serialize)]
struct Explained<'a> {
    #[serde(flatten)]
    kernel: KernelJson<'a>,
    causes: Vec<CauseJson<'a>>,
    causes_cut_short: bool,
    caveat: Option<&'static str>,
    deepest_path: Vec<StepJson<'a>>,
    /// What `needed` has beyond the steps of `deepest_path`.
    unlisted_bytes: u64,
    /// The part of `scratch_bytes` that is the compiler's guess.
    assumed_bytes: u64,
    lds_variables: Vec<ObjectJson<'a>>,
    occupancy_limited_by: Option<Limiter>,
}

#[derive(Serialize)]
struct CauseJson<'a> {
    kind: CauseKind,
    path: Vec<&'a str>,
    /// How many functions `path` leaves out before its last.
    path_omits: usize,
    certain: bool,
    message: String,
    location: Option<LocationJson<'a>>,
    #[serde(flatten)]
    detail: Option<Detail<'a>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Detail<'a> {
    Recursion { cycle: Vec<&'a str>, bytes_per_level: u64, levels_that_fit: Option<u64> },
    Indirect { targets: Vec<&'a str>, target_count: usize, targets_from: Resolution },
}

#[derive(Serialize)]
struct StepJson<'a> {
    name: &'a str,
    bytes: u64,
    repeated_bytes: u64,
    frame_exact: bool,
    /// `None` where nothing is known to be in the frame.
    frame_parts: Option<FrameParts>,
    leaves_by_tail_call: bool,
    guessed: bool,
    called_at: Option<LocationJson<'a>>,
    objects: Vec<ObjectJson<'a>>,
}

#[derive(Serialize)]
struct ObjectJson<'a> {
    name: String,
    bytes: Option<u64>,
    location: Option<LocationJson<'a>>,
}

pub fn json(report: &Report, options: &Options, out: &mut dyn Write) -> io::Result<()> {
    #[derive(Serialize)]
    struct Body<'a> {
        kernels: Vec<Explained<'a>>,
        inputs: Vec<UnitJson<'a>>,
        notes: &'a [String],
    }
    let mut kernels = Vec::new();
    for unit in &report.units {
        let stacks = unit.stacks(options);
        kernels.extend(unit.kernels.iter().map(|kernel| explain(unit, kernel, stacks.as_ref(), options)));
    }
    let inputs = report.units.iter().map(UnitJson::new).collect();
    write_document(Body { kernels, inputs, notes: &report.notes }, &report.problems, out)
}

fn explain<'a>(
    unit: &'a Unit,
    kernel: &'a Kernel,
    stacks: Option<&Stacks<'a>>,
    options: &Options,
) -> Explained<'a> {
    let (reported, launch) = (&kernel.reported, &options.launch);
    let variable = |part: lds::Part<'a>| ObjectJson {
        name: part.name,
        bytes: Some(part.bytes),
        location: part.location.map(LocationJson),
    };
    let mut explained = Explained {
        kernel: KernelJson::new(unit, kernel),
        causes: Vec::new(),
        causes_cut_short: false,
        caveat: None,
        deepest_path: Vec::new(),
        unlisted_bytes: kernel.needed.bytes,
        assumed_bytes: 0,
        lds_variables: lds::parts(unit, kernel).into_iter().map(variable).collect(),
        occupancy_limited_by: launch
            .occupancy(reported, unit.target.hardware())
            .map(|found| found.limited_by),
    };
    let Some((stacks, function)) = stacks.zip(kernel.function) else {
        explained.causes.extend((reported.has_dynamic_stack()).then(|| CauseJson {
            kind: CauseKind::Unknown,
            path: vec![&kernel.name],
            path_omits: 0,
            certain: false,
            message: super::causes::CALLS_NOT_READ.into(),
            location: None,
            detail: None,
        }));
        return explained;
    };
    let causes = stacks.causes(function, reported);
    explained.causes = causes.list.iter().map(|found| cause(stacks, found, function, kernel)).collect();
    explained.causes_cut_short = causes.is_cut_short;
    explained.caveat = super::causes::caveat(stacks, &causes, function);
    for found in &stacks.deepest_path(function).steps {
        explained.deepest_path.push(step(stacks.program, found));
        explained.unlisted_bytes =
            explained.unlisted_bytes.saturating_sub(found.bytes).saturating_sub(found.repeated_bytes);
    }
    let guesses = guesses(unit, stacks, function, reported);
    explained.assumed_bytes = guesses.iter().map(|guess| guess.bytes).fold(0, u64::saturating_add);
    explained
}

fn cause<'a>(stacks: &Stacks<'a>, cause: &Cause, function: FunctionId, kernel: &Kernel) -> CauseJson<'a> {
    let program = stacks.program;
    let name = |id: FunctionId| program[id].name.as_str();
    let detail = match cause.kind {
        CauseKind::Recursion => stacks.cycle_of(cause.function()).map(|cycle| Detail::Recursion {
            cycle: cycle.trip_from(cause.function()).take(MOST_LISTED).map(name).collect(),
            bytes_per_level: cycle.level_bytes,
            levels_that_fit: stacks.levels_that_fit(function, cycle, kernel.granted_bytes),
        }),
        CauseKind::IndirectCall => {
            cause.call.map(|call| stacks.targets(call)).map(|(targets_from, targets)| {
                let target_count = targets.len();
                Detail::Indirect {
                    targets: targets.take(MOST_LISTED).map(name).collect(),
                    target_count,
                    targets_from,
                }
            })
        }
        _ => None,
    };
    CauseJson {
        kind: cause.kind,
        path: cause.path.symbols(program),
        path_omits: cause.path.omitted,
        certain: cause.is_certain,
        message: super::causes::describe(stacks, cause, function, kernel),
        location: cause.location(program).map(LocationJson),
        detail,
    }
}

fn step<'a>(program: &'a Program, step: &Step) -> StepJson<'a> {
    let function = &program[step.function];
    let objects = super::frames::largest_first(function).into_iter();
    let objects =
        objects.filter(|object| !matches!(object.placement, Placement::SharedWith(_))).take(MOST_LISTED);
    StepJson {
        name: &function.name,
        bytes: step.bytes,
        repeated_bytes: step.repeated_bytes,
        frame_exact: function.frame.size.is_exact(),
        frame_parts: Some(function.frame.parts).filter(|parts| parts.sum() > 0),
        leaves_by_tail_call: step.leaves_by_tail_call,
        guessed: step.is_guess,
        called_at: step.call.and_then(|call| program[call].locations.first()).map(LocationJson),
        objects: objects
            .map(|object| ObjectJson {
                name: object.name.clone(),
                bytes: object.bytes,
                location: object.location.as_ref().map(LocationJson),
            })
            .collect(),
    }
}
