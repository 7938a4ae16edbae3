//! The document of `why`.

use serde::Serialize;

use super::parts::{LocationJson, NotesJson, UnitJson, document};
use crate::analysis::KernelEntry;
use crate::commands::Reported;
use crate::explain::frames::PathFrame;
use crate::explain::{CauseDetail, ExplainedCause, Explanation, lds, objects};
use crate::launch::{BlockOccupancy, Limiter, NextOccupancy};
use crate::needed::CauseKind;
use crate::program::{
    AccessKind, FrameParts, Function, LinePressure, Location, ReasonKind, ScratchAccess, StackObject,
};

/// How many of a frame's objects are listed.
const MOST_LISTED: usize = 32;

#[derive(Serialize)]
struct Explained<'a> {
    #[serde(flatten)]
    kernel: KernelEntry,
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
    next_occupancy: Option<NextOccupancy>,
    occupancy_by_block_size: Option<Vec<BlockOccupancy>>,
    scratch_accesses: Option<Vec<AccessJson<'a>>>,
    /// Present if it was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pressure: Option<Option<Vec<PressureJson<'a>>>>,
    predicted_peak: Option<PeakJson<'a>>,
}

#[derive(Serialize)]
struct AccessJson<'a> {
    function: &'a str,
    location: Option<LocationJson<'a>>,
    loop_depth: u32,
    loads: u32,
    stores: u32,
    kind: AccessKind,
    near: Option<LocationJson<'a>>,
    inlined_at: Option<LocationJson<'a>>,
    offset: Option<u32>,
}

#[derive(Serialize)]
struct PressureJson<'a> {
    function: &'a str,
    location: Option<LocationJson<'a>>,
    live_vgprs: u32,
}

#[derive(Serialize)]
struct PeakJson<'a> {
    function: &'a str,
    location: Option<LocationJson<'a>>,
    live_vgprs: Option<u32>,
    budget: u32,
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
    detail: Option<CauseDetail<'a>>,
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

#[derive(Default, Serialize)]
struct ObjectJson<'a> {
    name: String,
    bytes: Option<u64>,
    location: Option<LocationJson<'a>>,
    #[serde(rename = "type")]
    type_name: Option<&'a str>,
    reason: Option<ReasonKind>,
    reason_location: Option<LocationJson<'a>>,
    /// The same in words.
    explanation: Option<String>,
}

pub fn why(Reported { report, options }: &Reported) -> impl Serialize {
    #[derive(Serialize)]
    struct Body<'a> {
        kernels: Vec<Explained<'a>>,
        inputs: Vec<UnitJson<'a>>,
        #[serde(flatten)]
        notes: NotesJson,
    }
    let body = Body {
        kernels: Explanation::of_all(report, options)
            .map(|explanation| explained(explanation, options.pressure))
            .collect(),
        inputs: report.units.iter().map(UnitJson::new).collect(),
        notes: NotesJson::new(&report.notes),
    };
    document(body, &report.problems)
}

fn explained(explanation: Explanation<'_>, with_pressure: bool) -> Explained<'_> {
    let inspected = explanation.inspected.as_ref();
    Explained {
        scratch_accesses: inspected.map(|inspected| inspected.accesses().into_iter().map(access).collect()),
        pressure: with_pressure
            .then(|| Some(inspected?.pressure()?.into_iter().flat_map(pressure).collect())),
        predicted_peak: explanation.crowded.map(|(function, crowding)| PeakJson {
            function: &function.name,
            location: crowding.location.as_ref().map(LocationJson),
            live_vgprs: crowding.live_vgprs,
            budget: crowding.budget,
        }),
        kernel: KernelEntry::new(explanation.unit, explanation.kernel),
        unlisted_bytes: explanation.unlisted_bytes(),
        assumed_bytes: explanation.assumed_bytes(),
        causes: explanation.causes.into_iter().map(cause).collect(),
        causes_cut_short: explanation.are_causes_cut_short,
        caveat: explanation.caveat,
        deepest_path: explanation.deepest_path.iter().map(step).collect(),
        lds_variables: explanation.lds.into_iter().map(lds_variable).collect(),
        occupancy_limited_by: explanation.occupancy.map(|occupancy| occupancy.limited_by),
        next_occupancy: explanation.next_occupancy,
        occupancy_by_block_size: explanation.occupancy_by_block_size,
    }
}

fn access<'a>((function, access): (&'a Function, &'a ScratchAccess)) -> AccessJson<'a> {
    let json = |location: &'a Option<Location>| location.as_ref().map(LocationJson);
    AccessJson {
        function: &function.name,
        location: json(&access.location),
        loop_depth: access.loop_depth,
        loads: access.loads,
        stores: access.stores,
        kind: access.kind,
        near: json(&access.near),
        inlined_at: json(&access.inlined_at),
        offset: access.offset,
    }
}

fn pressure<'a>(
    (function, lines): (&'a Function, &'a [LinePressure]),
) -> impl Iterator<Item = PressureJson<'a>> {
    lines.iter().map(|line| PressureJson {
        function: &function.name,
        location: line.location.as_ref().map(LocationJson),
        live_vgprs: line.live_vgprs,
    })
}

fn cause(cause: ExplainedCause<'_>) -> CauseJson<'_> {
    let ExplainedCause { kind, path, path_omits, is_certain, message, location, detail } = cause;
    CauseJson {
        kind,
        path,
        path_omits,
        certain: is_certain,
        message,
        location: location.map(LocationJson),
        detail,
    }
}

fn step<'a>(frame: &PathFrame<'a>) -> StepJson<'a> {
    let (function, step) = (frame.function, frame.step);
    StepJson {
        name: &function.name,
        bytes: step.bytes,
        repeated_bytes: step.repeated_bytes,
        frame_exact: function.frame.size.is_exact(),
        frame_parts: Some(function.frame.parts).filter(|parts| parts.sum() > 0),
        leaves_by_tail_call: step.leaves_by_tail_call,
        guessed: step.is_guess,
        called_at: frame.called_at.map(LocationJson),
        objects: frame.objects().into_iter().take(MOST_LISTED).map(object).collect(),
    }
}

fn object(object: &StackObject) -> ObjectJson<'_> {
    ObjectJson {
        name: object.name.clone(),
        bytes: object.bytes,
        location: object.location.as_ref().map(LocationJson),
        type_name: object.type_name.as_deref(),
        reason: object.reason.as_ref().map(|reason| reason.kind),
        reason_location: object.reason.as_ref().and_then(|reason| reason.location.as_ref()).map(LocationJson),
        explanation: objects::reason(object),
    }
}

fn lds_variable(part: lds::Part<'_>) -> ObjectJson<'_> {
    let promoted = part.promoted.map(object).unwrap_or_default();
    ObjectJson {
        name: part.name,
        bytes: Some(part.bytes),
        location: part.location.map(LocationJson),
        ..promoted
    }
}
