//! The document of `why`.
#![allow(missing_docs, reason = "each field is the JSON key of its name, which docs/formats.md describes")]

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use super::Why;
use crate::analysis::KernelEntry;
use crate::analysis::explain::frames::PathFrame;
use crate::analysis::explain::{self, CauseDetail, ExplainedCause, lds, objects};
use crate::commands::document::{Location, Streamed, about_inputs};
use crate::launch::{BlockOccupancy, Limiter, NextOccupancy};
use crate::needed::CauseKind;
use crate::program::{
    AccessKind, FrameParts, Function, Holds, Kept, LinePressure, ReasonKind, ScratchAccess, SpilledValues,
    StackObject,
};

/// How many of a frame's objects are listed.
const MOST_LISTED: usize = 32;

/// What lies behind one kernel's figures.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    #[serde(flatten)]
    pub kernel: KernelEntry,
    pub causes: Vec<Cause>,
    pub causes_cut_short: bool,
    pub caveat: Option<&'static str>,
    pub deepest_path: Vec<Frame>,
    /// What `needed` has beyond the steps of `deepest_path`.
    pub unlisted_bytes: u64,
    /// The part of `scratch_bytes` that is the compiler's guess.
    pub assumed_bytes: u64,
    pub lds_variables: Vec<Variable>,
    pub occupancy_limited_by: Option<Limiter>,
    pub next_occupancy: Option<NextOccupancy>,
    pub occupancy_by_block_size: Option<Vec<BlockOccupancy>>,
    pub scratch_accesses: Option<Vec<Access>>,
    pub spilled_values: Option<Vec<Spilled>>,
    pub spilled_scalars: Option<Vec<Spilled>>,
    /// Present if it was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pressure: Option<Option<Vec<Pressure>>>,
    pub predicted_peak: Option<Peak>,
}

/// The instructions of one line that touch scratch.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Access {
    pub function: String,
    pub location: Option<Location>,
    pub loop_depth: u32,
    pub loads: u32,
    pub stores: u32,
    pub kind: AccessKind,
    pub near: Option<Location>,
    pub inlined_at: Option<Location>,
    pub offset: Option<u32>,
}

/// The spilled registers whose values are of one kind, and live long for one reason.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Spilled {
    pub function: String,
    pub registers: u32,
    pub holds: Holds,
    pub kept: Kept,
    pub location: Option<Location>,
}

/// The most registers that are live on one line.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Pressure {
    pub function: String,
    pub location: Option<Location>,
    pub live_vgprs: u32,
}

/// Where a predicted kernel holds the most values.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Peak {
    pub function: String,
    pub location: Option<Location>,
    pub live_vgprs: Option<u32>,
    pub budget: u32,
}

/// One reason for a dynamic stack.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Cause {
    pub kind: CauseKind,
    pub path: Vec<String>,
    /// How many functions `path` leaves out before its last.
    pub path_omits: usize,
    pub certain: bool,
    pub message: String,
    pub location: Option<Location>,
    #[serde(flatten)]
    pub detail: Option<CauseDetail>,
}

/// One function on a call path.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Frame {
    pub name: String,
    pub bytes: u64,
    pub repeated_bytes: u64,
    pub frame_exact: bool,
    /// `None` where nothing is known to be in the frame.
    pub frame_parts: Option<FrameParts>,
    pub leaves_by_tail_call: bool,
    pub guessed: bool,
    pub called_at: Option<Location>,
    pub objects: Vec<Variable>,
}

/// An object on the stack or in LDS.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Variable {
    pub name: String,
    pub bytes: Option<u64>,
    pub location: Option<Location>,
    #[serde(rename = "type")]
    pub type_name: Option<String>,
    pub reason: Option<ReasonKind>,
    pub reason_location: Option<Location>,
    /// `reason` in words.
    pub explanation: Option<String>,
}

impl Why {
    /// One for each kernel and code object, in input order.
    pub fn kernels(&self) -> Vec<Explanation> {
        self.explanations().collect()
    }

    fn explanations(&self) -> impl Iterator<Item = Explanation> {
        let all = explain::Explanation::of_all(&self.report, &self.options);
        all.map(|explanation| explained(explanation, self.options.pressure))
    }
}

impl Serialize for Why {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let body = BTreeMap::from([("kernels", Streamed(|| self.explanations()))]);
        about_inputs(body, vec![&self.report], &self.report.notes, &self.report.problems).serialize(output)
    }
}

fn explained(explanation: explain::Explanation<'_>, with_pressure: bool) -> Explanation {
    let inspected = explanation.inspected.as_ref();
    Explanation {
        scratch_accesses: inspected.map(|inspected| inspected.accesses().into_iter().map(access).collect()),
        spilled_values: inspected
            .map(|inspected| inspected.spilled_values().into_iter().map(spilled).collect()),
        spilled_scalars: inspected
            .map(|inspected| inspected.spilled_scalars().into_iter().map(spilled).collect()),
        pressure: with_pressure
            .then(|| Some(inspected?.pressure()?.into_iter().flat_map(pressure).collect())),
        predicted_peak: explanation.predicted_peak.map(|(function, peak)| Peak {
            function: function.name.clone(),
            location: Location::of(peak.location.as_ref()),
            live_vgprs: peak.live_vgprs,
            budget: peak.budget,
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

fn spilled((function, values): (&Function, &SpilledValues)) -> Spilled {
    Spilled {
        function: function.name.clone(),
        registers: values.registers,
        holds: values.holds,
        kept: values.kept,
        location: Location::of(values.location.as_ref()),
    }
}

fn access((function, access): (&Function, &ScratchAccess)) -> Access {
    Access {
        function: function.name.clone(),
        location: Location::of(access.location.as_ref()),
        loop_depth: access.loop_depth,
        loads: access.loads,
        stores: access.stores,
        kind: access.kind,
        near: Location::of(access.near.as_ref()),
        inlined_at: Location::of(access.inlined_at.as_ref()),
        offset: access.offset,
    }
}

fn pressure<'a>((function, lines): (&'a Function, &'a [LinePressure])) -> impl Iterator<Item = Pressure> {
    lines.iter().map(|line| Pressure {
        function: function.name.clone(),
        location: Location::of(line.location.as_ref()),
        live_vgprs: line.live_vgprs,
    })
}

fn cause(cause: ExplainedCause<'_>) -> Cause {
    let ExplainedCause { kind, path, path_omits, is_certain, message, location, detail } = cause;
    Cause {
        kind,
        path: path.into_iter().map(str::to_owned).collect(),
        path_omits,
        certain: is_certain,
        message,
        location: Location::of(location),
        detail,
    }
}

fn step(frame: &PathFrame<'_>) -> Frame {
    let function = frame.function;
    let step = frame.step;
    Frame {
        name: function.name.clone(),
        bytes: step.bytes,
        repeated_bytes: step.repeated_bytes,
        frame_exact: function.frame.size.is_exact(),
        frame_parts: Some(function.frame.parts).filter(|parts| parts.sum() > 0),
        leaves_by_tail_call: step.leaves_by_tail_call,
        guessed: step.is_guess,
        called_at: Location::of(frame.called_at),
        objects: frame.objects().into_iter().take(MOST_LISTED).map(object).collect(),
    }
}

fn object(object: &StackObject) -> Variable {
    Variable {
        name: object.name.clone(),
        bytes: object.bytes,
        location: Location::of(object.location.as_ref()),
        type_name: object.type_name.clone(),
        reason: object.reason.as_ref().map(|reason| reason.kind),
        reason_location: Location::of(object.reason.as_ref().and_then(|reason| reason.location.as_ref())),
        explanation: objects::reason(object),
    }
}

fn lds_variable(part: lds::Part<'_>) -> Variable {
    let promoted = part.promoted.map(object).unwrap_or_default();
    Variable { name: part.name, bytes: Some(part.bytes), location: Location::of(part.location), ..promoted }
}
