//! The *needed* figure: how deep the stack can really get, and what keeps that from being known.
//!
//! [`StackAnalysis::new`] does the work once for a whole program, in time linear in its size. Questions
//! about one kernel are then cheap.

mod assumed;
mod causes;
mod compiled;
mod contradictions;
mod cycle;
mod depth;
mod facts;
mod graph;
mod hidden;
mod node;
mod path;
mod search;
#[cfg(test)]
mod tests;
mod unavoidable;

use std::cell::OnceCell;

pub use causes::{Cause, CauseKind, Causes};
pub use compiled::{from_descriptor, of_compiled};
pub use contradictions::Contradiction;
pub use facts::Facts;
use graph::Graph;
pub use graph::{Resolution, Trust};
pub use hidden::HiddenFrames;
pub use node::Cycle;
use node::Depths;
pub use path::{CallPath, DeepestPath, Hop, Step};
pub use search::Search;
use serde::Serialize;

use crate::program::{CallId, FrameSize, FunctionId, Program};

/// The steps that walks from all kernels may take together. It keeps thousands of kernels that share
/// a huge call graph from costing their product.
const STEPS_FOR_ALL_KERNELS: usize = 400_000;
const LEAST_STEPS_PER_KERNEL: usize = 40;
/// Looking at a call costs much less than listing a step.
const CALLS_PER_STEP: usize = 25;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Needed {
    pub bytes: u64,
    pub bound: Bound,
}

/// From most to least certain.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Bound {
    /// The stack can get this deep and no deeper.
    Exact,
    /// It rests on estimated frames or on guessed call targets.
    Estimate,
    /// Recursion, a dynamic alloca or an unknown callee can add to it.
    #[default]
    AtLeast,
}

/// The stack depth of every function of a program.
pub struct StackAnalysis<'a> {
    pub program: &'a Program,
    facts: &'a Facts,
    graph: Graph,
    /// Over the calls whose targets are known.
    known: Depths,
    /// With guessed targets too, if any call has them.
    guessed: Option<Depths>,
    steps_per_kernel: usize,
    cause_searches: OnceCell<causes::Searches>,
    unavoidable: OnceCell<Vec<u64>>,
}

impl<'a> StackAnalysis<'a> {
    pub fn new(program: &'a Program, facts: &'a Facts) -> Self {
        let graph = Graph::new(program, facts);
        let known = Depths::new(program, facts, &graph, Trust::Listed);
        let guessed = graph.has_guesses().then(|| Depths::new(program, facts, &graph, Trust::Guessed));
        Self {
            program,
            facts,
            graph,
            known,
            guessed,
            steps_per_kernel: 0,
            cause_searches: OnceCell::new(),
            unavoidable: OnceCell::new(),
        }
        .for_kernels(program.kernels().count())
    }

    /// Says how many kernels will be asked about. The fewer, the longer their paths and lists may be.
    pub fn for_kernels(mut self, kernels: usize) -> Self {
        self.steps_per_kernel = (STEPS_FOR_ALL_KERNELS / kernels.max(1)).max(LEAST_STEPS_PER_KERNEL);
        self
    }

    /// How far a walk from one kernel may go.
    pub fn steps_per_kernel(&self) -> usize {
        self.steps_per_kernel
    }

    pub fn needed(&self, function: FunctionId) -> Needed {
        let depth = self.with_guessed_targets().of(function);
        Needed { bytes: depth.bytes, bound: depth.uncertainty.bound() }
    }

    /// The part of [`Self::needed`] that does not rest on a guessed call target.
    pub fn bytes_without_guesses(&self, function: FunctionId) -> u64 {
        self.known.of(function).bytes
    }

    /// The part of [`Self::bytes_without_guesses`] that no register allocation can take away.
    pub fn certain_bytes(&self, kernel: FunctionId) -> u64 {
        let certain = |step: &Step| {
            let open = self.program[step.function].frame.size.possible_shortfall();
            step.bytes.saturating_add(step.repeated_bytes).saturating_sub(open.saturating_mul(step.levels()))
        };
        self.deepest_known_path(kernel).steps.iter().map(certain).fold(0, u64::saturating_add)
    }

    /// What it needs whichever candidates its virtual calls reach, with the least of each frame.
    pub fn unavoidable_bytes(&self, function: FunctionId) -> u64 {
        if !self.graph.has_virtual_calls() {
            return 0;
        }
        let work_out =
            || unavoidable::bytes(self.program, &self.graph, &self.known, self.with_guessed_targets());
        self.unavoidable.get_or_init(work_out)[function.0]
    }

    /// Whether it reaches a call whose targets are only guessed.
    pub fn reaches_guess(&self, function: FunctionId) -> bool {
        self.with_guessed_targets().of(function).uncertainty.guessed_target
    }

    /// How much the estimated frames on the deepest path can be too small by. `None` if there is no bound.
    pub fn possible_excess(&self, kernel: FunctionId) -> Option<u64> {
        let excess = |step: &Step| match self.program[step.function].frame.size {
            FrameSize::Estimate(bytes, range) => {
                Some(range.most?.saturating_sub(bytes).saturating_mul(step.levels()))
            }
            _ => Some(0),
        };
        self.deepest_path(kernel)
            .steps
            .iter()
            .map(excess)
            .try_fold(0_u64, |sum, more| Some(sum.saturating_add(more?)))
    }

    /// Whether the need is a lower bound only because machine code hides the size of some frames.
    pub fn only_frames_are_hidden(&self, function: FunctionId) -> bool {
        let uncertainty = self.with_guessed_targets().of(function).uncertainty;
        uncertainty.hidden_frame && !uncertainty.unbounded
    }

    pub fn reaches_tail_call(&self, function: FunctionId) -> bool {
        self.with_guessed_targets().of(function).uncertainty.tail_call
    }

    /// Whether it reaches a call whose callee the compiler may not have counted.
    pub fn reaches_unseen_call(&self, function: FunctionId) -> bool {
        self.with_guessed_targets().of(function).uncertainty.unseen_call
    }

    /// The recursion that `function` is part of, by calls whose targets are known.
    pub fn cycle_of(&self, function: FunctionId) -> Option<&Cycle> {
        self.known.cycle_of(function)
    }

    /// How many levels of `cycle` fit in `granted` bytes, if each level takes any.
    pub fn levels_that_fit(&self, kernel: FunctionId, cycle: &Cycle, granted: u64) -> Option<u64> {
        let counted = cycle.stated_depth.unwrap_or(1);
        let needed = self.known.of(kernel).bytes_through_cycle?;
        let beside = needed.saturating_sub(cycle.level_bytes.saturating_mul(counted));
        granted.saturating_sub(beside).checked_div(cycle.level_bytes)
    }

    /// How the targets of an indirect call were found, and what they are.
    pub fn targets(&self, call: CallId) -> (Resolution, impl ExactSizeIterator<Item = FunctionId>) {
        self.graph.targets(call)
    }

    /// The names in the user's lists of targets that match no function here.
    pub fn unmatched_targets(&self) -> &[String] {
        &self.graph.unmatched_targets
    }

    /// Whether the user has stated the stack of this function, which is defined elsewhere.
    pub fn has_stated_frame(&self, function: FunctionId) -> bool {
        self.facts.frame(&self.program[function].name).is_some()
    }

    /// Whether the user has stated how much this function allocates as it runs.
    pub fn has_stated_allocas(&self, function: FunctionId) -> bool {
        self.facts.allocas(&self.program[function].name).is_some()
    }

    fn calls_per_kernel(&self) -> usize {
        self.steps_per_kernel * CALLS_PER_STEP
    }

    fn with_guessed_targets(&self) -> &Depths {
        self.guessed.as_ref().unwrap_or(&self.known)
    }
}
