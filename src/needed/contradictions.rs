//! The user's facts that the code shows to be wrong. None of them lowers a need.

use super::StackAnalysis;
use crate::names::quoted;
use crate::program::{CallId, FrameSize, FunctionId};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contradiction {
    /// A constant table lets the call reach a function that the list leaves out.
    Target(CallId, FunctionId),
    /// The bytes that are stated, and those that the code shows.
    Frame(u64, u64),
    Allocas(u64, u64),
}

impl StackAnalysis<'_> {
    /// Each with the function that the fact is about.
    pub fn contradictions(&self) -> Vec<(FunctionId, Contradiction)> {
        let unlisted = self.graph.unlisted_targets.iter();
        let mut found = Vec::from_iter(
            unlisted.map(|&(call, target)| (call.caller, Contradiction::Target(call, target))),
        );
        for id in self.program.ids() {
            let function = &self.program[id];
            if let FrameSize::Between { least: least @ 1.., .. } = function.frame.size
                && let Some(stated) = self.facts.frame(&function.name).filter(|&stated| stated < least)
            {
                found.push((id, Contradiction::Frame(stated, least)));
            }
            if let shown @ 1.. = function.shown_alloca_bytes()
                && let Some(stated) = self.facts.allocas(&function.name).filter(|&stated| stated < shown)
            {
                found.push((id, Contradiction::Allocas(stated, shown)));
            }
        }
        found
    }

    pub fn describe(&self, function: FunctionId, contradiction: Contradiction) -> String {
        let name = quoted(&self.program[function].name);
        match contradiction {
            Contradiction::Target(_, target) => format!(
                "[facts.targets] leaves out {}, which {name} can call through a constant table",
                quoted(&self.program[target].name)
            ),
            Contradiction::Frame(stated, shown) => {
                format!("[facts.frames] gives {name} {stated} bytes, but its code uses at least {shown}")
            }
            Contradiction::Allocas(stated, shown) => {
                format!("[facts.allocas] gives {name} {stated} bytes, but its code allocates {shown}")
            }
        }
    }
}
