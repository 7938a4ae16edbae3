//! Call paths, and the deepest of them.

use super::StackAnalysis;
use super::graph::{Edge, Graph, Trust};
use super::node::Depths;
use crate::program::{CallId, FunctionId, Program};

/// Calls from a kernel down to some function.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CallPath {
    /// Never empty. The first is the kernel.
    pub hops: Vec<Hop>,
    /// How many functions are left out before the last hop, because the path is very long.
    pub omitted: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Hop {
    pub function: FunctionId,
    /// The call that enters it. `None` for the kernel, and for a call in inline assembly.
    pub call: Option<CallId>,
}

impl CallPath {
    pub fn of(kernel: FunctionId) -> Self {
        Self { hops: vec![Hop { function: kernel, call: None }], omitted: 0 }
    }

    /// Follows `edges`. The call into a set of targets becomes the call into the target.
    pub(super) fn along(graph: &Graph, kernel: FunctionId, edges: impl Iterator<Item = Edge>) -> Self {
        let mut path = Self::of(kernel);
        let mut pending = None;
        for edge in edges {
            pending = pending.or(edge.call);
            path.hops.extend(graph.function(edge.to).map(|function| Hop { function, call: pending.take() }));
        }
        path
    }

    pub fn last(&self) -> Hop {
        self.hops[self.hops.len() - 1]
    }

    /// From the kernel down.
    pub fn symbols<'a>(&self, program: &'a Program) -> Vec<&'a str> {
        self.hops.iter().map(|hop| program[hop.function].name.as_str()).collect()
    }
}

/// The path behind *needed*. Its steps and `omitted_bytes` add up to that figure.
#[derive(Debug, Clone, Default)]
pub struct DeepestPath {
    /// The first is the kernel.
    pub steps: Vec<Step>,
    /// What lies below the last step, if the path is too long to list.
    pub omitted_bytes: u64,
}

#[derive(Debug, Clone, Copy)]
pub struct Step {
    pub function: FunctionId,
    /// The call that enters it.
    pub call: Option<CallId>,
    /// Whether it is only a guess that this call can reach it.
    pub is_guess: bool,
    /// Its frame and known dynamic allocas; 0 if it leaves by a tail call, which frees them.
    pub bytes: u64,
    /// The part of `bytes` that lies between its frame and the next.
    pub bytes_between: u64,
    pub leaves_by_tail_call: bool,
    /// Further levels of the recursion that is entered here, by the user's stated depth.
    pub repeated_bytes: u64,
}

impl DeepestPath {
    pub fn call_path(&self) -> CallPath {
        let hops = self.steps.iter().map(|step| Hop { function: step.function, call: step.call });
        CallPath { hops: hops.collect(), omitted: 0 }
    }
}

impl StackAnalysis<'_> {
    pub fn deepest_path(&self, kernel: FunctionId) -> DeepestPath {
        self.deepest_in(self.with_guessed_targets(), kernel)
    }

    /// The path behind [`Self::bytes_without_guesses`].
    pub fn deepest_known_path(&self, kernel: FunctionId) -> DeepestPath {
        self.deepest_in(&self.known, kernel)
    }

    fn deepest_in(&self, depths: &Depths, kernel: FunctionId) -> DeepestPath {
        let mut path = DeepestPath { steps: Vec::new(), omitted_bytes: depths.of(kernel).bytes };
        let mut entered_by: Option<Edge> = None;
        for Visit { node, next, repeated_bytes } in descent(depths, kernel.0) {
            if path.steps.len() >= self.steps_per_kernel {
                break;
            }
            let depth = &depths.nodes[node];
            let bytes = next.map_or(depth.own_bytes, |edge| depth.held_during(&edge));
            path.omitted_bytes = path.omitted_bytes.saturating_sub(bytes).saturating_sub(repeated_bytes);
            let Some(function) = self.graph.function(node) else {
                // A set of targets is no step of its own.
                if let Some(caller) = path.steps.last_mut() {
                    caller.repeated_bytes = caller.repeated_bytes.saturating_add(repeated_bytes);
                }
                continue;
            };
            path.steps.push(Step {
                function,
                call: entered_by.and_then(|edge| edge.call),
                is_guess: entered_by.is_some_and(|edge| edge.trust == Trust::Guessed),
                bytes,
                bytes_between: next.filter(|edge| !edge.is_tail).map_or(0, |edge| edge.bytes_between),
                leaves_by_tail_call: next.is_some_and(|edge| edge.is_tail),
                repeated_bytes,
            });
            entered_by = next;
        }
        path
    }
}

/// A node on the deepest path.
struct Visit {
    node: usize,
    next: Option<Edge>,
    repeated_bytes: u64,
}

/// The deepest path from `start`. Within a small cycle it follows the route that was kept for its point of entry.
fn descent(depths: &Depths, start: usize) -> impl Iterator<Item = Visit> {
    // The next node, and whether a new component is entered there.
    let mut coming = Some((start, true));
    let mut route = None;
    std::iter::from_fn(move || {
        let (node, is_entry) = coming?;
        let depth = &depths.nodes[node];
        if is_entry {
            route = depths.routes.get(&node).map(|edges| edges.iter().copied());
        }
        let next = route.as_mut().map_or(depth.next, Iterator::next);
        coming = next.map(|edge| (edge.to, depths.nodes[edge.to].component != depth.component));
        Some(Visit { node, next, repeated_bytes: if is_entry { depth.repeated_bytes } else { 0 } })
    })
}

impl Step {
    /// How many of its frames are on the stack at once.
    pub(super) fn levels(&self) -> u64 {
        self.repeated_bytes.checked_div(self.bytes).unwrap_or(0) + 1
    }
}
