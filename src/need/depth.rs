//! The deepest stack under each node of the graph, callees first.

use rustc_hash::FxHashMap;

use super::cycle::{self, Cycle};
use super::graph::{Edge, Graph, Resolution, Trust};
use super::{Bound, Facts};
use crate::graph::{component_numbers, components};
use crate::program::{
    CallId, Callee, FrameSize, Function, FunctionId, Linkage, Placement, Program, StackObject,
};

/// What is uncertain anywhere under a node.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Doubts {
    /// Recursion, an unknown callee or a dynamic alloca.
    pub unbounded: bool,
    /// Machine code that does not show a frame's size.
    pub hidden_frame: bool,
    /// A frame that register allocation can still change.
    pub estimate: bool,
    /// A callee that may turn out to be another, or a path that may be impossible.
    pub approximate: bool,
    /// Not a doubt about the need, but a reason for the reported size to be larger.
    pub tail_call: bool,
    /// A reason for it to be smaller: a call in inline assembly, or one that a linker resolved or may redirect.
    pub unseen_call: bool,
}

impl Doubts {
    pub fn bound(self) -> Bound {
        if self.unbounded || self.hidden_frame {
            Bound::AtLeast
        } else if self.estimate || self.approximate {
            Bound::Estimate
        } else {
            Bound::Exact
        }
    }

    fn add(&mut self, other: Self) {
        self.unbounded |= other.unbounded;
        self.hidden_frame |= other.hidden_frame;
        self.estimate |= other.estimate;
        self.approximate |= other.approximate;
        self.tail_call |= other.tail_call;
        self.unseen_call |= other.unseen_call;
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Depth {
    /// The node's own frame, with its dynamic allocas as far as they are known.
    pub own_bytes: u64,
    pub bytes: u64,
    pub doubts: Doubts,
    /// The first edge of the deepest path.
    pub next: Option<Edge>,
    /// The part of `bytes` that is further levels of the recursion entered here.
    pub repeated_bytes: u64,
    /// The deepest of the paths that enter a recursion.
    pub bytes_through_cycle: Option<u64>,
    pub component: usize,
}

impl Depth {
    /// What stays on the stack while `edge` is followed.
    pub fn held_during(&self, edge: &Edge) -> u64 {
        if edge.is_tail { 0 } else { self.own_bytes.saturating_add(edge.bytes_between) }
    }
}

pub(super) struct Depths {
    pub trust: Trust,
    pub nodes: Vec<Depth>,
    /// In a small cycle the deepest path depends on where it is entered: these replace `next`.
    pub routes: FxHashMap<usize, Vec<Edge>>,
    /// By component.
    cycles: FxHashMap<usize, Cycle>,
}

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
            let mut doubts = Doubts::default();
            let around = members.iter().copied().chain(edges().map(|edge| edge.to));
            around.for_each(|node| doubts.add(depths.nodes[node].doubts));
            if edges().any(|edge| depths.nodes[edge.to].component == component) {
                members.sort_unstable();
                let stated = |node| facts.depth(&program[graph.function(node)?].name);
                let cycle = cycle::evaluate(&mut depths, graph, &members, stated, &mut doubts);
                depths.cycles.insert(component, cycle);
            } else {
                depths.evaluate(graph, members[0]);
            }
            members.iter().for_each(|&member| depths.nodes[member].doubts = doubts);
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
            let (held, below) = (depth.held_during(edge), &self.nodes[edge.to]);
            deepest.offer(held.saturating_add(below.bytes), edge);
            let through_cycle = below.bytes_through_cycle.map(|bytes| bytes.saturating_add(held));
            depth.bytes_through_cycle = depth.bytes_through_cycle.max(through_cycle);
        }
        self.nodes[node] = Depth { bytes: deepest.bytes, next: deepest.next, ..depth };
    }
}

/// The best path so far out of one node.
#[derive(Clone, Copy)]
pub(super) struct Deepest {
    pub bytes: u64,
    pub next: Option<Edge>,
}

impl Deepest {
    /// On a tie a call wins over stopping, so that a path ends at the callee whose frame is unknown.
    pub fn offer(&mut self, bytes: u64, edge: &Edge) {
        if bytes > self.bytes || (bytes == self.bytes && self.next.is_none()) {
            *self = Self { bytes, next: Some(*edge) };
        }
    }
}

/// A function's own share, without its callees.
fn own(program: &Program, id: FunctionId, facts: &Facts, graph: &Graph) -> Depth {
    let function = &program[id];
    let mut doubts = Doubts {
        approximate: (function.linkage == Linkage::Replaceable && !function.is_kernel)
            || graph.edges(id.0, Trust::Guessed).any(|edge| edge.trust == Trust::Guessed),
        unbounded: function.body.assembly_calls.iter().any(|call| call.callee.is_none()),
        unseen_call: !function.body.assembly_calls.is_empty()
            || (!function.is_kernel && matches!(function.linkage, Linkage::Merged | Linkage::Replaceable)),
        ..Doubts::default()
    };
    let size = function.frame.size;
    let stated = match size {
        FrameSize::Unknown | FrameSize::Between { .. } => facts.frame(&function.name),
        FrameSize::Exact(_) | FrameSize::Estimate(_) => None,
    };
    match size {
        _ if stated.is_some() => {}
        FrameSize::Exact(_) => {}
        FrameSize::Estimate(_) => doubts.estimate = true,
        FrameSize::Between { least, most } => doubts.hidden_frame = most != Some(least),
        FrameSize::Unknown if function.is_defined && !function.is_from_ir() => doubts.hidden_frame = true,
        FrameSize::Unknown => doubts.unbounded = true,
    }
    for (index, call) in function.calls.iter().enumerate() {
        doubts.tail_call |= call.is_tail;
        doubts.unseen_call |= call.linked_later == Some(true);
        match call.callee {
            Callee::Direct(_) => {}
            Callee::Alias { replaceable, .. } => doubts.approximate |= replaceable,
            Callee::Indirect { .. } => {
                doubts.unbounded |= graph.targets(CallId { caller: id, index }).0 == Resolution::Unknown;
            }
        }
    }
    let frame = stated.unwrap_or(0).max(size.bytes());
    let allocated = allocated_bytes(function, facts);
    if function.has_dynamic_alloca() && facts.allocas(&function.name).is_none() {
        // One of constant size outside a loop runs at most once, so it has a bound that the back end ignores.
        let is_open = |object: &StackObject| {
            object.bytes.is_none() || object.placement == Placement::Dynamic { in_loop: true }
        };
        doubts.approximate = true;
        doubts.unbounded |= function.dynamic_allocas().any(is_open);
    }
    let factor = if function.body.stacks_allocas { function.alloca_factor() } else { 1 };
    let own_bytes = frame.saturating_add(allocated.saturating_mul(factor));
    Depth { own_bytes, doubts, ..Depth::default() }
}

/// The sizes of its dynamic allocas, as far as they are known.
pub(super) fn allocated_bytes(function: &Function, facts: &Facts) -> u64 {
    let stated = function.has_dynamic_alloca().then(|| facts.allocas(&function.name)).flatten();
    stated.unwrap_or_else(|| {
        function.dynamic_allocas().filter_map(|object| object.bytes).fold(0, u64::saturating_add)
    })
}
