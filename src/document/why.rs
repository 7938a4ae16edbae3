//! The document of `why`.

use serde::Serialize;

use super::parts::{KernelJson, LocationJson, NotesJson, UnitJson, document};
use crate::command::Reported;
use crate::explain::frames::PathFrame;
use crate::explain::{CauseDetail, ExplainedCause, Explanation, lds};
use crate::launch::Limiter;
use crate::need::CauseKind;
use crate::program::{FrameParts, StackObject};

/// How many of a frame's objects are listed.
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

#[derive(Serialize)]
struct ObjectJson<'a> {
    name: String,
    bytes: Option<u64>,
    location: Option<LocationJson<'a>>,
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
        kernels: Explanation::of_all(report, options).map(explained).collect(),
        inputs: report.units.iter().map(UnitJson::new).collect(),
        notes: NotesJson::new(&report.notes),
    };
    document(body, &report.problems)
}

fn explained(explanation: Explanation<'_>) -> Explained<'_> {
    Explained {
        kernel: KernelJson::new(explanation.unit, explanation.kernel),
        unlisted_bytes: explanation.unlisted_bytes(),
        assumed_bytes: explanation.assumed_bytes(),
        causes: explanation.causes.into_iter().map(cause).collect(),
        causes_cut_short: explanation.are_causes_cut_short,
        caveat: explanation.caveat,
        deepest_path: explanation.deepest_path.iter().map(step).collect(),
        lds_variables: explanation.lds.into_iter().map(lds_variable).collect(),
        occupancy_limited_by: explanation.occupancy.map(|occupancy| occupancy.limited_by),
    }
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
    }
}

fn lds_variable(part: lds::Part<'_>) -> ObjectJson<'_> {
    ObjectJson { name: part.name, bytes: Some(part.bytes), location: part.location.map(LocationJson) }
}
