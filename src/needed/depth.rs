//! The deepest stack under each node of the graph, callees first.

use rustc_hash::FxHashMap;

use super::graph::{Graph, Resolution, Trust};
use super::node::{Cycle, Deepest, Depth, Depths, Uncertainty};
use super::{Facts, cycle};
use crate::program::{CallId, Callee, FrameSize, FunctionId, Linkage, Program, StackObject, Targets};
use crate::support::graph::{component_numbers, components};

impl Depths {
    pub fn new(program: &Program, facts: &Facts, graph: &Graph, trust: Trust) -> Self {
        let mut nodes: Vec<Depth> = program.ids().map(|id| own(program, id, facts, graph)).collect();
        nodes.resize(graph.nodes(), Depth::default());
        let edges = (0..graph.nodes()).flat_map(|node| graph.edges(node, trust));
        let components = components(graph.nodes(), edges.map(|edge| (edge.from, edge.to)));
        nodes
            .iter_mut()
            .zip(component_numbers(&components))
            .for_each(|(node, number)| node.component = number);
        let mut depths = Self { trust, nodes, routes: FxHashMap::default(), cycles: FxHashMap::default() };
        for (component, mut members) in components.into_iter().enumerate() {
            let edges = || members.iter().flat_map(|&member| graph.edges(member, trust));
            let mut uncertainty = Uncertainty::default();
            let around = members.iter().copied().chain(edges().map(|edge| edge.to));
            around.for_each(|node| uncertainty.add(depths.nodes[node].uncertainty));
            if edges().any(|edge| depths.nodes[edge.to].component == component) {
                members.sort_unstable();
                let stated = |node| facts.depth(&program[graph.function(node)?].name);
                let cycle = cycle::evaluate(&mut depths, graph, &members, stated, &mut uncertainty);
                depths.cycles.insert(component, cycle);
            } else {
                depths.evaluate(graph, members[0]);
            }
            members.iter().for_each(|&member| depths.nodes[member].uncertainty = uncertainty);
        }
        depths
    }

    pub fn of(&self, function: FunctionId) -> &Depth {
        &self.nodes[function.0]
    }

    pub fn cycle_of(&self, function: FunctionId) -> Option<&Cycle> {
        self.cycles.get(&self.of(function).component)
    }

    fn evaluate(&mut self, graph: &Graph, node: usize) {
        let mut depth = self.nodes[node];
        let mut deepest = Deepest { bytes: depth.own_bytes, next: None };
        for edge in graph.edges(node, self.trust) {
            let held = depth.held_during(edge);
            let below = &self.nodes[edge.to];
            deepest.offer(held.saturating_add(below.bytes), edge);
            let through_cycle = below.bytes_through_cycle.map(|bytes| bytes.saturating_add(held));
            depth.bytes_through_cycle = depth.bytes_through_cycle.max(through_cycle);
        }
        self.nodes[node] = Depth { bytes: deepest.bytes, next: deepest.next, ..depth };
    }
}

/// A function's own share, without its callees.
fn own(program: &Program, id: FunctionId, facts: &Facts, graph: &Graph) -> Depth {
    let function = &program[id];
    // The linker may put a function of any size in its place.
    let is_replaceable = function.linkage == Linkage::Replaceable
        && !function.is_kernel
        && facts.frame(&function.name).is_none();
    let mut uncertainty = Uncertainty {
        guessed_target: graph.edges(id.0, Trust::Guessed).any(|edge| edge.trust == Trust::Guessed),
        unbounded: is_replaceable || function.assembly_calls.iter().any(|call| call.callee.is_none()),
        unseen_call: !function.assembly_calls.is_empty()
            || (!function.is_kernel && matches!(function.linkage, Linkage::Merged | Linkage::Replaceable)),
        ..Uncertainty::default()
    };
    let size = function.frame.size;
    let stated = match size {
        FrameSize::Unknown | FrameSize::Between { .. } => {
            facts.frame(&function.name).filter(|&bytes| bytes >= size.bytes())
        }
        _ if function.linkage == Linkage::Replaceable => facts.frame(&function.name),
        FrameSize::Exact(_) | FrameSize::Estimate(..) => None,
    };
    match size {
        _ if stated.is_some() => {}
        FrameSize::Exact(_) => {}
        FrameSize::Estimate(..) => uncertainty.estimate = true,
        FrameSize::Between { least, most } => uncertainty.hidden_frame = most != Some(least),
        FrameSize::Unknown if function.is_defined && !program.is_from_ir => uncertainty.hidden_frame = true,
        FrameSize::Unknown => uncertainty.unbounded = true,
    }
    for (index, call) in function.calls.iter().enumerate() {
        uncertainty.tail_call |= call.is_tail;
        uncertainty.unseen_call |= call.linked_later == Some(true);
        match call.callee {
            Callee::Direct(_) => {}
            Callee::Alias { replaceable, .. } => uncertainty.unbounded |= replaceable,
            // The functions here are a fair guess for any pointer, but not for an entry that is none of them.
            Callee::Indirect { targets: Targets::Some(_), .. } => {
                uncertainty.unbounded |= graph.targets(CallId { caller: id, index }).0 != Resolution::Stated;
            }
            Callee::Indirect { .. } => {
                uncertainty.unbounded |= graph.targets(CallId { caller: id, index }).0 == Resolution::Unknown;
            }
        }
    }
    let frame = stated.unwrap_or(0).max(size.bytes());
    let allocated = facts.allocated_bytes(function);
    if function.has_dynamic_alloca() && facts.allocas(&function.name).is_none_or(|bytes| bytes < allocated) {
        // One of constant size and number has a bound that the back end ignores.
        uncertainty.approximate = true;
        uncertainty.unbounded |= function.dynamic_allocas().any(StackObject::is_unbounded);
        uncertainty.hidden_frame |= function.are_allocas_understated && function.alloca_factor() == 1;
    }
    let factor = if function.stacks_allocas { function.alloca_factor() } else { 1 };
    let allocated = allocated.saturating_mul(factor).saturating_sub(function.unused_above_last_round());
    let own_bytes = frame.saturating_add(allocated);
    Depth { own_bytes, uncertainty, ..Depth::default() }
}
