//! Each function's frame, flags and inferred attributes.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::io::{self, Write};

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::analysis::{Report, Unit};
use crate::backend::{self, Reason};
use crate::program::{Attributes, FrameParts, FrameSize, FunctionId, Program};
use crate::render::json::LocationJson;
use crate::render::terminal::{Column, STRONG, TOP_ROWS, inert, paint, write_rest, write_table};
use crate::symbol::{demangle, short_name};
use crate::target::Target;

/// An entry of `functions`. The flags and the total are the model's, so compiled code has none.
#[derive(Serialize)]
pub struct Row<'a> {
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
    /// Under `--measure`: the most that it or a callee needs, and which function that is.
    vgprs: Option<u32>,
    agprs: Option<u32>,
    vgprs_from: Option<&'a str>,
    has_recursion: Option<bool>,
    has_dyn_sized_stack: Option<bool>,
    has_indirect_call: Option<bool>,
    set_by: SetBy<'a>,
    /// The callee of each call, or null for a pointer.
    calls: Vec<Option<&'a str>>,
    attributes: Attributes,
}

#[derive(Serialize)]
struct SetBy<'a> {
    has_recursion: Option<Cause<'a>>,
    has_dyn_sized_stack: Option<Cause<'a>>,
    has_indirect_call: Option<Cause<'a>>,
}

#[derive(Serialize)]
struct Cause<'a> {
    kind: CauseKind,
    callee: Option<&'a str>,
    location: Option<LocationJson<'a>>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum CauseKind {
    DynamicAlloca,
    IndirectCall,
    ExternalCall,
    CalleeLacksNorecurse,
    CalleeNotEvaluatedYet,
    Inherited,
}

impl<'a> Cause<'a> {
    fn new(program: &'a Program, reason: Reason, is_recursion: bool) -> Self {
        let (Reason::Call(call) | Reason::Inherited(call)) = reason else {
            return Self { kind: CauseKind::DynamicAlloca, callee: None, location: None };
        };
        let callee = program[call].direct_callee().map(|id| &program[id]);
        let kind = match callee {
            _ if reason == Reason::Inherited(call) => CauseKind::Inherited,
            None => CauseKind::IndirectCall,
            Some(_) if is_recursion => CauseKind::CalleeLacksNorecurse,
            Some(callee) if callee.is_defined => CauseKind::CalleeNotEvaluatedYet,
            Some(_) => CauseKind::ExternalCall,
        };
        let location = program[call].locations.first().map(LocationJson);
        Self { kind, callee: callee.map(|callee| callee.name.as_str()), location }
    }

    fn text(&self) -> String {
        let callee = short_name(self.callee.unwrap_or_default());
        let text = match self.kind {
            CauseKind::DynamicAlloca => "it has a dynamic alloca".to_owned(),
            CauseKind::IndirectCall => "it calls through a pointer".to_owned(),
            CauseKind::ExternalCall => format!("it calls {callee}, which is external"),
            CauseKind::CalleeLacksNorecurse => format!("it calls {callee}, which lacks norecurse"),
            CauseKind::CalleeNotEvaluatedYet => {
                format!("it calls {callee}, which the back end evaluates later")
            }
            CauseKind::Inherited => format!("it calls {callee}, which has the flag"),
        };
        self.location.as_ref().map_or_else(|| text.clone(), |location| format!("{text} ({})", location.0))
    }
}

pub fn rows(unit: &Unit) -> Vec<Row<'_>> {
    let Some(program) = &unit.program else { return Vec::new() };
    let mut attributes: FxHashMap<&str, Attributes> = FxHashMap::default();
    if let Some((source, codegen)) = unit.source_program.as_ref().zip(unit.codegen.as_ref()) {
        let names = source.functions.iter().map(|function| function.name.as_str());
        attributes.extend(names.zip(backend::final_attributes(source, codegen)));
    }
    let row = |id: FunctionId| {
        let function = &program[id];
        let usage = unit.prediction.as_ref().map(|prediction| &prediction[id]);
        let cause = |reason: Option<Reason>, is_recursion| Some(Cause::new(program, reason?, is_recursion));
        let (size, registers) = (function.frame.size, usage.and_then(|usage| usage.registers));
        Row {
            name: &function.name,
            demangled: demangle(&function.name),
            source: &unit.source,
            target: &unit.target,
            is_kernel: function.is_kernel,
            location: function.location.as_ref().map(LocationJson),
            frame_bytes: matches!(size, FrameSize::Exact(_) | FrameSize::Estimate(_)).then(|| size.bytes()),
            frame_exact: size.is_exact(),
            frame_least_bytes: if matches!(size, FrameSize::Estimate(_)) { 0 } else { size.bytes() },
            frame_most_bytes: match size {
                FrameSize::Exact(bytes) => Some(bytes),
                FrameSize::Between { most, .. } => most,
                FrameSize::Estimate(_) | FrameSize::Unknown => None,
            },
            frame_parts: usage.map(|_| function.frame.parts),
            total_bytes: usage.map(|usage| usage.total_bytes),
            vgprs: registers.map(|registers| registers.vgprs),
            agprs: registers.map(|registers| registers.agprs),
            vgprs_from: registers.map(|registers| program[registers.from].name.as_str()),
            has_recursion: usage.map(|usage| usage.has_recursion.is_some()),
            has_dyn_sized_stack: usage.map(|usage| usage.has_dyn_sized_stack.is_some()),
            has_indirect_call: usage.map(|usage| usage.has_indirect_call.is_some()),
            set_by: SetBy {
                has_recursion: usage.and_then(|usage| cause(usage.has_recursion, true)),
                has_dyn_sized_stack: usage.and_then(|usage| cause(usage.has_dyn_sized_stack, false)),
                has_indirect_call: usage.and_then(|usage| cause(usage.has_indirect_call, false)),
            },
            calls: function
                .calls
                .iter()
                .map(|call| Some(program[call.direct_callee()?].name.as_str()))
                .collect(),
            attributes: attributes.remove(function.name.as_str()).unwrap_or_default(),
        }
    };
    program.ids().filter(|&id| program[id].is_defined).map(row).collect()
}

impl Row<'_> {
    fn flags(&self) -> impl Iterator<Item = (&'static str, &Cause<'_>)> {
        let SetBy { has_recursion, has_dyn_sized_stack, has_indirect_call } = &self.set_by;
        let flags = [
            ("recursion", has_recursion),
            ("dyn-sized-stack", has_dyn_sized_stack),
            ("indirect-call", has_indirect_call),
        ];
        flags.into_iter().filter_map(|(flag, cause)| Some((flag, cause.as_ref()?)))
    }

    fn cells(&self) -> Vec<String> {
        let frame = match (self.frame_bytes, self.frame_most_bytes) {
            (Some(bytes), _) => format!("{}{bytes}", if self.frame_exact { "" } else { "~" }),
            (None, Some(most)) => format!("{}..{most}", self.frame_least_bytes),
            (None, None) => format!(">={}", self.frame_least_bytes),
        };
        let attribute = |(name, value): (&String, &String)| {
            let name = name.trim_start_matches("amdgpu-");
            if value.is_empty() { name.to_owned() } else { format!("{name}={}", inert(value)) }
        };
        vec![
            short_name(self.name).into(),
            frame,
            self.total_bytes.map_or_else(|| "-".to_owned(), |bytes| bytes.to_string()),
            self.flags().map(|(flag, _)| flag).collect::<Vec<_>>().join("\n"),
            self.attributes.iter().map(attribute).collect::<Vec<_>>().join("\n"),
        ]
    }
}

pub fn write(report: &Report, all_rows: bool, out: &mut dyn Write) -> io::Result<()> {
    let columns = [
        ("Function", Column::Name),
        ("Frame", Column::Number),
        ("Total", Column::Number),
        ("Flags", Column::Text),
        ("Inferred attributes", Column::Text),
    ];
    let mut left = if all_rows { usize::MAX } else { 2 * TOP_ROWS };
    let mut hidden = 0;
    for unit in &report.units {
        let mut rows = rows(unit);
        rows.sort_by_key(|row| {
            Reverse((row.flags().next().is_some(), row.frame_bytes.unwrap_or(row.frame_least_bytes)))
        });
        hidden += rows.len().saturating_sub(left);
        rows.truncate(left);
        left -= rows.len();
        if rows.is_empty() {
            continue;
        }
        writeln!(out, "\n{}", paint(STRONG, format!("Functions of {}", inert(&unit.source))))?;
        write_table(&columns, rows.iter().map(Row::cells).collect(), out)?;
        let mut reasons = rows
            .iter()
            .flat_map(|row| row.flags().map(move |(flag, cause)| (row.name, flag, cause)))
            .peekable();
        if reasons.peek().is_some() {
            writeln!(out)?;
        }
        for (name, flag, cause) in reasons {
            writeln!(out, "{}", inert(&format!("{} has {flag}: {}", short_name(name), cause.text())))?;
        }
    }
    write_rest(hidden, "more functions", out)
}
