//! The document of `report`.

use std::borrow::Cow;

use serde::{Serialize, Serializer};

use super::{Report, entries};
use crate::analysis::Unit;
use crate::analysis::explain::functions::{FlagCause, FlagCauseKind, FunctionUsage, usages};
use crate::commands::document::{Location, Streamed, about_inputs};
use crate::names::demangle;
use crate::program::{Attributes, FrameParts, FrameSize};
use crate::target::Target;

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Body<'a, Kernels> {
            kernels: Kernels,
            #[serde(skip_serializing_if = "Option::is_none")]
            functions: Option<Vec<FunctionEntry<'a>>>,
            runtime: String,
        }
        let report = &self.report;
        let body = Body {
            kernels: Streamed(|| entries(report)),
            functions: self
                .asked
                .functions
                .then(|| report.units.iter().flat_map(FunctionEntry::all_of).collect()),
            runtime: report.runtimes(&self.options),
        };
        about_inputs(body, vec![report], &report.notes, &report.problems).serialize(output)
    }
}

/// An entry of `functions`.
#[derive(Serialize)]
struct FunctionEntry<'a> {
    name: &'a str,
    demangled: Cow<'a, str>,
    source: &'a str,
    target: &'a Target,
    is_kernel: bool,
    location: Option<Location>,
    frame_bytes: Option<u64>,
    frame_exact: bool,
    frame_least_bytes: u64,
    frame_most_bytes: Option<u64>,
    frame_parts: Option<FrameParts>,
    total_bytes: Option<u64>,
    vgprs: Option<u32>,
    agprs: Option<u32>,
    vgprs_from: Option<&'a str>,
    has_recursion: Option<bool>,
    has_dyn_sized_stack: Option<bool>,
    has_indirect_call: Option<bool>,
    set_by: SetBy<'a>,
    calls: Vec<Option<&'a str>>,
    attributes: Attributes,
}

#[derive(Serialize)]
struct SetBy<'a> {
    has_recursion: Option<CauseEntry<'a>>,
    has_dyn_sized_stack: Option<CauseEntry<'a>>,
    has_indirect_call: Option<CauseEntry<'a>>,
}

#[derive(Serialize)]
struct CauseEntry<'a> {
    kind: FlagCauseKind,
    callee: Option<&'a str>,
    location: Option<Location>,
}

impl<'a> From<FlagCause<'a>> for CauseEntry<'a> {
    fn from(cause: FlagCause<'a>) -> Self {
        Self { kind: cause.kind, callee: cause.callee, location: Location::of(cause.location) }
    }
}

impl<'a> FunctionEntry<'a> {
    fn all_of(unit: &'a Unit) -> impl Iterator<Item = Self> {
        usages(unit).into_iter().map(move |usage| Self::new(unit, usage))
    }

    fn new(unit: &'a Unit, usage: FunctionUsage<'a>) -> Self {
        let function = usage.function;
        let is_modelled = usage.total_bytes.is_some();
        let size = function.frame.size;
        let range = function.frame.size.range();
        let frame_bytes = matches!(size, FrameSize::Exact(_) | FrameSize::Estimate(..)).then(|| size.bytes());
        Self {
            name: &function.name,
            demangled: demangle(&function.name),
            source: &unit.source,
            target: &unit.target,
            is_kernel: function.is_kernel,
            location: Location::of(function.location.as_ref()),
            frame_bytes,
            frame_exact: function.frame.size.is_exact(),
            frame_least_bytes: range.least,
            frame_most_bytes: range.most,
            frame_parts: is_modelled.then_some(function.frame.parts),
            total_bytes: usage.total_bytes,
            vgprs: usage.registers.map(|(vgprs, _, _)| vgprs),
            agprs: usage.registers.map(|(_, agprs, _)| agprs),
            vgprs_from: usage.registers.map(|(_, _, from)| from),
            has_recursion: is_modelled.then_some(usage.has_recursion.is_some()),
            has_dyn_sized_stack: is_modelled.then_some(usage.has_dyn_sized_stack.is_some()),
            has_indirect_call: is_modelled.then_some(usage.has_indirect_call.is_some()),
            set_by: SetBy {
                has_recursion: usage.has_recursion.map(CauseEntry::from),
                has_dyn_sized_stack: usage.has_dyn_sized_stack.map(CauseEntry::from),
                has_indirect_call: usage.has_indirect_call.map(CauseEntry::from),
            },
            calls: usage.calls,
            attributes: usage.attributes,
        }
    }
}
