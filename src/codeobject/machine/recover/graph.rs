//! The recovered program, with what else is known about each function while it is being completed.

use super::kernels::Kernel;
use crate::program::{Call, FunctionId, Program};
use crate::support::graph;

pub struct Graph<'a> {
    pub program: Program,
    pub kernels: Vec<(FunctionId, &'a Kernel)>,
    /// By function id.
    pub findings: Vec<Findings>,
    /// Whether a call may lead into another compiled module.
    pub joins_modules: bool,
    /// Callees before their callers, with the members of a cycle side by side.
    pub order: Vec<FunctionId>,
    /// By function id: equal for the members of one cycle.
    component: Vec<usize>,
}

#[derive(Default)]
pub struct Findings {
    /// The compiler had this body whenever it compiled a call to it.
    pub seen_by_callers: bool,
    /// Why its control flow could not be followed in full.
    pub obstacle: Option<String>,
}

impl<'a> Graph<'a> {
    pub fn new(
        program: Program,
        kernels: Vec<(FunctionId, &'a Kernel)>,
        findings: Vec<Findings>,
        joins_modules: bool,
    ) -> Self {
        let components = graph::components(findings.len(), program.direct_calls());
        let component = graph::component_numbers(&components);
        let order = components.into_iter().flatten().map(FunctionId).collect();
        Self { program, kernels, findings, joins_modules, order, component }
    }

    pub fn closes_cycle(&self, caller: FunctionId, callee: FunctionId) -> bool {
        self.component[caller.0] == self.component[callee.0]
    }

    /// The chosen kernels and what they reach by the direct calls that `follows` accepts.
    pub fn reached_from(
        &self,
        chosen: impl Fn(&Kernel) -> bool,
        follows: impl Fn(&Call) -> bool,
    ) -> Vec<FunctionId> {
        let starts = self.kernels.iter().filter(|(_, kernel)| chosen(kernel)).map(|(id, _)| id.0);
        let callees = |caller: usize| {
            let calls = self.program.functions[caller].calls.iter().filter(|call| follows(call));
            calls.filter_map(|call| Some(call.direct_callee()?.0))
        };
        let reached = graph::reached(self.findings.len(), starts, callees);
        self.program.ids().filter(|id| reached[id.0]).collect()
    }

    /// For each function, why some code that it reaches could not be followed.
    pub fn obstacles(&self) -> Vec<Option<&str>> {
        let mut by_component = vec![None; self.findings.len()];
        for &id in &self.order {
            let below =
                self.program[id].direct_callees().find_map(|callee| by_component[self.component[callee.0]]);
            let known = &mut by_component[self.component[id.0]];
            *known = known.or(self.findings[id.0].obstacle.as_deref()).or(below);
        }
        self.component.iter().map(|&component| by_component[component]).collect()
    }

    /// For each function, whether all calls below it are direct, to definitions, and close no cycle.
    pub fn is_plain(&self) -> Vec<bool> {
        let mut plain = vec![false; self.findings.len()];
        for &id in &self.order {
            let function = &self.program[id];
            let findings = &self.findings[id.0];
            let is_plain = |callee: FunctionId| plain[callee.0] && !self.closes_cycle(id, callee);
            plain[id.0] = function.is_defined
                && findings.obstacle.is_none()
                && function.assembly_calls.is_empty()
                && function.calls.iter().all(|call| call.direct_callee().is_some_and(is_plain));
        }
        plain
    }

    /// For each function, what `own` finds in it and in all that it reaches. Right only for plain functions.
    pub fn gather<T: Copy + PartialEq>(
        &self,
        own: impl Fn(FunctionId) -> ZeroOneMany<T>,
    ) -> Vec<ZeroOneMany<T>> {
        let mut found = vec![ZeroOneMany::None; self.findings.len()];
        for &id in &self.order {
            found[id.0] = self.program[id]
                .direct_callees()
                .map(|callee| found[callee.0])
                .fold(own(id), ZeroOneMany::and);
        }
        found
    }
}

/// A set of which it only matters whether it has one member. Full sets would take quadratic time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ZeroOneMany<T> {
    None,
    One(T),
    Many,
}

impl<T: PartialEq> ZeroOneMany<T> {
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::None, either) | (either, Self::None) => either,
            (a, b) if a == b => a,
            _ => Self::Many,
        }
    }

    pub fn only_if(is_member: bool, member: T) -> Self {
        if is_member { Self::One(member) } else { Self::None }
    }
}
