//! What each call contributes to its caller's figures.
//!
//! Upstream: the look-up of a callee in `AMDGPUResourceUsageAnalysis::analyzeResourceUsage`.

use crate::model::order::is_emitted;
use crate::program::{CallId, FunctionId, Program};
use crate::support::graph::components;
use crate::target::Release;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Edge {
    /// The callee's figures.
    Known(FunctionId),
    /// The assumed size, and the flags of an indirect call.
    Unknown,
    /// Nothing: it is the function itself, or closes a cycle.
    Dropped,
}

#[derive(Clone)]
pub struct Edges {
    /// By function id, one for each call.
    by_caller: Vec<Vec<Edge>>,
    /// By function id, its place in the order of evaluation.
    rank: Vec<usize>,
}

impl Edges {
    pub fn new(program: &Program, order: &[FunctionId], release: &Release) -> Self {
        let mut rank = vec![usize::MAX; program.functions.len()];
        for (position, id) in order.iter().enumerate() {
            rank[id.0] = position;
        }
        let edge = |caller: FunctionId, callee: Option<FunctionId>| match callee {
            Some(callee) if !is_emitted(&program[callee]) => Edge::Unknown,
            Some(callee) if callee == caller => Edge::Dropped,
            Some(callee) if release.symbolic_totals || rank[callee.0] < rank[caller.0] => Edge::Known(callee),
            _ => Edge::Unknown,
        };
        let edges_of =
            |id: FunctionId| program[id].calls.iter().map(|call| edge(id, call.direct_callee())).collect();
        Self { by_caller: program.ids().map(edges_of).collect(), rank }
    }

    pub fn of(&self, caller: FunctionId) -> &[Edge] {
        &self.by_caller[caller.0]
    }

    pub fn drop_call(&mut self, call: CallId) {
        self.by_caller[call.caller.0][call.index] = Edge::Dropped;
    }

    pub fn call_count(&self) -> usize {
        self.by_caller.iter().map(Vec::len).sum()
    }

    pub fn is_evaluated_before(&self, one: FunctionId, other: FunctionId) -> bool {
        self.rank[one.0] < self.rank[other.0]
    }

    /// A function with an unknown callee inherits no flags from its other callees.
    pub fn drop_beside_unknown_callees(&mut self) {
        for edges in self.by_caller.iter_mut().filter(|edges| edges.contains(&Edge::Unknown)) {
            for edge in edges.iter_mut().filter(|edge| **edge != Edge::Unknown) {
                *edge = Edge::Dropped;
            }
        }
    }

    /// The calls of `caller` that have a known callee.
    pub fn known_in(&self, caller: FunctionId) -> impl Iterator<Item = (CallId, FunctionId)> {
        self.of(caller).iter().enumerate().filter_map(move |(index, edge)| match *edge {
            Edge::Known(callee) => Some((CallId { caller, index }, callee)),
            Edge::Unknown | Edge::Dropped => None,
        })
    }

    pub fn dropped_in(&self, caller: FunctionId) -> impl Iterator<Item = CallId> {
        let dropped = self.of(caller).iter().enumerate().filter(|(_, edge)| **edge == Edge::Dropped);
        dropped.map(move |(index, _)| CallId { caller, index })
    }

    /// The strongly connected components of the known calls, callees first.
    pub fn components(&self) -> Vec<Vec<usize>> {
        let callers = (0..self.by_caller.len()).map(FunctionId);
        let calls = callers.flat_map(|caller| self.known_in(caller));
        components(self.by_caller.len(), calls.map(|(call, callee)| (call.caller.0, callee.0)))
    }

    pub fn callees_first(&self) -> impl Iterator<Item = FunctionId> + use<> {
        self.components().into_iter().flatten().map(FunctionId)
    }
}
