//! The document of `report`.

use std::borrow::Cow;

use serde::Serialize;

use super::parts::{LocationJson, NotesJson, UnitJson, document};
use crate::analysis::KernelEntry;
use crate::analysis::Unit;
use crate::commands::Reported;
use crate::explain::functions::{FlagCause, FlagCauseKind, FunctionUsage, usages};
use crate::names::{Demangled, demangle};
use crate::program::{Attributes, FrameParts, FrameSize};
use crate::target::Target;

pub fn report(Reported { report, options }: &Reported, lists_functions: bool) -> impl Serialize {
    #[derive(Serialize)]
    struct Body<'a> {
        kernels: Vec<KernelEntry>,
        #[serde(skip_serializing_if = "Option::is_none")]
        functions: Option<Vec<FunctionJson<'a>>>,
        inputs: Vec<UnitJson<'a>>,
        runtime: String,
        #[serde(flatten)]
        notes: NotesJson,
    }
    let names = Demangled::of(report.kernels().map(|(_, kernel)| kernel.name.as_str()));
    let kernels = report
        .listed()
        .into_iter()
        .map(|(unit, kernel)| KernelEntry::named(unit, kernel, names.get(&kernel.name).into_owned()));
    let body = Body {
        kernels: kernels.collect(),
        functions: lists_functions.then(|| report.units.iter().flat_map(FunctionJson::all_of).collect()),
        inputs: report.units.iter().map(UnitJson::new).collect(),
        runtime: report.runtimes(options),
        notes: NotesJson::new(&report.notes),
    };
    document(body, &report.problems)
}

/// An entry of `functions`.
#[derive(Serialize)]
struct FunctionJson<'a> {
    name: &'a str,
    demangled: Cow<'a, str>,
    source: &'a str,
    target: &'a Target,
    is_kernel: bool,
    location: Option<LocationJson<'a>>,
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
    has_recursion: Option<CauseJson<'a>>,
    has_dyn_sized_stack: Option<CauseJson<'a>>,
    has_indirect_call: Option<CauseJson<'a>>,
}

#[derive(Serialize)]
struct CauseJson<'a> {
    kind: FlagCauseKind,
    callee: Option<&'a str>,
    location: Option<LocationJson<'a>>,
}

impl<'a> From<FlagCause<'a>> for CauseJson<'a> {
    fn from(cause: FlagCause<'a>) -> Self {
        Self { kind: cause.kind, callee: cause.callee, location: cause.location.map(LocationJson) }
    }
}

impl<'a> FunctionJson<'a> {
    fn all_of(unit: &'a Unit) -> impl Iterator<Item = Self> {
        usages(unit).into_iter().map(move |usage| Self::new(unit, usage))
    }

    fn new(unit: &'a Unit, usage: FunctionUsage<'a>) -> Self {
        let (function, is_modelled) = (usage.function, usage.total_bytes.is_some());
        let (size, range) = (function.frame.size, function.frame.size.range());
        let frame_bytes = matches!(size, FrameSize::Exact(_) | FrameSize::Estimate(..)).then(|| size.bytes());
        Self {
            name: &function.name,
            demangled: demangle(&function.name),
            source: &unit.source,
            target: &unit.target,
            is_kernel: function.is_kernel,
            location: function.location.as_ref().map(LocationJson),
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
                has_recursion: usage.has_recursion.map(CauseJson::from),
                has_dyn_sized_stack: usage.has_dyn_sized_stack.map(CauseJson::from),
                has_indirect_call: usage.has_indirect_call.map(CauseJson::from),
            },
            calls: usage.calls,
            attributes: usage.attributes,
        }
    }
}
