//! Each function's resource usage as the back end sees it, and what sets its flags.

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::analysis::Unit;
use crate::model::{self, Reason};
use crate::names::short_name;
use crate::program::{Attributes, Function, Location, Program};

pub struct FunctionUsage<'a> {
    pub function: &'a Function,
    /// The model's, so compiled code has none.
    pub total_bytes: Option<u64>,
    /// Under `--measure`: the most VGPRs and AGPRs that it or a callee needs, and which function that is.
    pub registers: Option<(u32, u32, &'a str)>,
    pub has_recursion: Option<FlagCause<'a>>,
    pub has_dyn_sized_stack: Option<FlagCause<'a>>,
    pub has_indirect_call: Option<FlagCause<'a>>,
    /// The callee of each call, or `None` for a pointer.
    pub calls: Vec<Option<&'a str>>,
    /// As they are after the back end's inference.
    pub attributes: Attributes,
}

pub struct FlagCause<'a> {
    pub kind: FlagCauseKind,
    pub callee: Option<&'a str>,
    pub location: Option<&'a Location>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FlagCauseKind {
    DynamicAlloca,
    IndirectCall,
    ExternalCall,
    CalleeLacksNorecurse,
    CalleeNotEvaluatedYet,
    Inherited,
}

/// One for each function that the unit defines.
pub fn usages(unit: &Unit) -> Vec<FunctionUsage<'_>> {
    let Some(program) = &unit.program else { return Vec::new() };
    let mut attributes: FxHashMap<&str, Attributes> = FxHashMap::default();
    if let Some((source, codegen)) = unit.as_written().zip(unit.codegen()) {
        let names = source.functions.iter().map(|function| function.name.as_str());
        attributes.extend(names.zip(model::final_attributes(source, codegen)));
    }
    let mut usages = Vec::new();
    for id in program.ids().filter(|&id| program[id].is_defined) {
        let function = &program[id];
        let usage = unit.prediction().map(|prediction| &prediction[id]);
        let cause =
            |reason: Option<Reason>, is_recursion| Some(FlagCause::new(program, reason?, is_recursion));
        let registers = usage.and_then(|usage| usage.registers);
        usages.push(FunctionUsage {
            function,
            total_bytes: usage.map(|usage| usage.total_bytes),
            registers: registers.map(|most| (most.vgprs, most.agprs, program[most.from].name.as_str())),
            has_recursion: usage.and_then(|usage| cause(usage.has_recursion, true)),
            has_dyn_sized_stack: usage.and_then(|usage| cause(usage.has_dyn_sized_stack, false)),
            has_indirect_call: usage.and_then(|usage| cause(usage.has_indirect_call, false)),
            calls: function
                .calls
                .iter()
                .map(|call| Some(program[call.direct_callee()?].name.as_str()))
                .collect(),
            attributes: attributes.remove(function.name.as_str()).unwrap_or_default(),
        });
    }
    usages
}

impl<'a> FunctionUsage<'a> {
    /// The flags that are set.
    pub fn flags(&self) -> impl Iterator<Item = (&'static str, &FlagCause<'a>)> {
        let flags = [
            ("recursion", &self.has_recursion),
            ("dyn-sized-stack", &self.has_dyn_sized_stack),
            ("indirect-call", &self.has_indirect_call),
        ];
        flags.into_iter().filter_map(|(flag, cause)| Some((flag, cause.as_ref()?)))
    }
}

impl<'a> FlagCause<'a> {
    fn new(program: &'a Program, reason: Reason, is_recursion: bool) -> Self {
        let (Reason::Call(call) | Reason::Inherited(call)) = reason else {
            return Self { kind: FlagCauseKind::DynamicAlloca, callee: None, location: None };
        };
        let callee = program[call].direct_callee().map(|id| &program[id]);
        let kind = match callee {
            _ if reason == Reason::Inherited(call) => FlagCauseKind::Inherited,
            None => FlagCauseKind::IndirectCall,
            Some(_) if is_recursion => FlagCauseKind::CalleeLacksNorecurse,
            Some(callee) if callee.is_defined => FlagCauseKind::CalleeNotEvaluatedYet,
            Some(_) => FlagCauseKind::ExternalCall,
        };
        Self { kind, callee: callee.map(|callee| callee.name.as_str()), location: program[call].location() }
    }

    pub fn text(&self) -> String {
        let callee = short_name(self.callee.unwrap_or_default());
        let text = match self.kind {
            FlagCauseKind::DynamicAlloca => "it has a dynamic alloca".to_owned(),
            FlagCauseKind::IndirectCall => "it calls through a pointer".to_owned(),
            FlagCauseKind::ExternalCall => format!("it calls {callee}, which is external"),
            FlagCauseKind::CalleeLacksNorecurse => format!("it calls {callee}, which lacks norecurse"),
            FlagCauseKind::CalleeNotEvaluatedYet => {
                format!("it calls {callee}, which the back end evaluates later")
            }
            FlagCauseKind::Inherited => format!("it calls {callee}, which has the flag"),
        };
        match self.location {
            Some(location) => format!("{text} ({location})"),
            None => text,
        }
    }
}
