//! What is worked out for each node of the call graph.

use rustc_hash::FxHashMap;

use super::Bound;
use super::graph::{Edge, Trust};
use crate::program::FunctionId;

/// What is uncertain anywhere under a node.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Uncertainty {
    /// Recursion, an unknown callee or a dynamic alloca.
    pub unbounded: bool,
    /// Machine code that does not show a frame's size.
    pub hidden_frame: bool,
    /// A frame that register allocation can still change.
    pub estimate: bool,
    /// A callee that may turn out to be another.
    pub guessed_target: bool,
    /// A path that may be impossible.
    pub approximate: bool,
    /// Not a doubt about the need, but a reason for the reported size to be larger.
    pub tail_call: bool,
    /// A reason for it to be smaller: a call in inline assembly, or one that a linker resolved or may redirect.
    pub unseen_call: bool,
}

impl Uncertainty {
    pub fn bound(self) -> Bound {
        if self.unbounded || self.hidden_frame {
            Bound::AtLeast
        } else if self.estimate || self.guessed_target || self.approximate {
            Bound::Estimate
        } else {
            Bound::Exact
        }
    }

    pub fn add(&mut self, other: Self) {
        self.unbounded |= other.unbounded;
        self.hidden_frame |= other.hidden_frame;
        self.estimate |= other.estimate;
        self.guessed_target |= other.guessed_target;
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
    pub uncertainty: Uncertainty,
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
    pub cycles: FxHashMap<usize, Cycle>,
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

/// Up to this size a cycle is walked once from each member. A larger one is walked once in all.
pub(super) const MOST_MEMBERS_WALKED_APART: usize = 32;

/// Functions that can all reach each other.
#[derive(Debug, Clone)]
pub struct Cycle {
    /// The costliest way round that was found. Its last function calls its first.
    pub trip: Vec<FunctionId>,
    /// What that trip leaves on the stack.
    pub level_bytes: u64,
    /// False if every call in it is a tail call, which makes it a loop.
    pub grows: bool,
    /// The user's limit on its depth, if the limits cover every way round.
    pub stated_depth: Option<u64>,
}

impl Cycle {
    /// The trip, starting at `entry` if that lies on it.
    pub fn trip_from(&self, entry: FunctionId) -> impl Iterator<Item = FunctionId> {
        let start = self.trip.iter().take(MOST_MEMBERS_WALKED_APART).position(|&member| member == entry);
        let (before, after) = self.trip.split_at(start.unwrap_or(0));
        after.iter().chain(before).copied()
    }
}
