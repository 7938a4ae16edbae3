//! Which calls within a cycle the back end leaves out, so that no symbol is defined by itself.
//!
//! Upstream: the test with `isSymbolUsedInExpression` in `MCResourceInfo::assignResourceInfoExpr`.

use std::collections::VecDeque;

use super::edges::Edges;
use crate::program::{CallId, FunctionId};
use crate::support::graph::component_numbers;

/// Limit: the steps that the search may take for each call, so that it stays linear.
const STEPS_PER_CALL: usize = 256;
/// Limit: the steps that it may take beside those.
const FREE_STEPS: usize = 1 << 22;

/// In evaluation order, drops each call whose callee already reaches its caller by the calls kept so far.
///
/// Returns false if a huge tangle made it give up, and drop all calls to earlier members of a cycle.
pub fn break_cycles(edges: &mut Edges, order: &[FunctionId]) -> bool {
    let component = component_numbers(&edges.components());
    let mut search = CallerSearch::new(component.len(), FREE_STEPS + STEPS_PER_CALL * edges.call_count());
    for &caller in order {
        let within_cycle: Vec<(CallId, FunctionId)> =
            edges.known_in(caller).filter(|(_, callee)| component[callee.0] == component[caller.0]).collect();
        // A later function has no calls yet by which it could reach this one.
        let earlier = within_cycle
            .iter()
            .map(|&(_, callee)| callee)
            .filter(|&callee| edges.is_evaluated_before(callee, caller));
        search.run(caller, earlier);
        for (call, callee) in within_cycle {
            let is_undecided = search.has_given_up() && edges.is_evaluated_before(callee, caller);
            if search.has_found(callee, caller) || is_undecided {
                edges.drop_call(call);
            } else {
                search.kept_callers[callee.0].push(caller);
            }
        }
    }
    !search.has_given_up()
}

/// Walks the kept calls backwards. Its tables are by function id, and marked with the function that a walk started
/// from, so that they need no clearing between walks.
struct CallerSearch {
    kept_callers: Vec<Vec<FunctionId>>,
    reaches: Vec<Option<FunctionId>>,
    is_wanted_by: Vec<Option<FunctionId>>,
    steps_left: usize,
}

impl CallerSearch {
    fn new(functions: usize, steps: usize) -> Self {
        Self {
            kept_callers: vec![Vec::new(); functions],
            reaches: vec![None; functions],
            is_wanted_by: vec![None; functions],
            steps_left: steps,
        }
    }

    /// Finds the functions that reach `start`, until all of the `wanted` are among them.
    fn run(&mut self, start: FunctionId, wanted: impl Iterator<Item = FunctionId>) {
        let mut missing = 0;
        for function in wanted {
            if self.is_wanted_by[function.0] != Some(start) {
                self.is_wanted_by[function.0] = Some(start);
                missing += 1;
            }
        }
        let mut pending = VecDeque::from([start]);
        while missing > 0 && !self.has_given_up() {
            let Some(reached) = pending.pop_front() else { break };
            let callers = &self.kept_callers[reached.0];
            self.steps_left = self.steps_left.saturating_sub(1 + callers.len());
            for &caller in callers {
                if self.reaches[caller.0] != Some(start) {
                    self.reaches[caller.0] = Some(start);
                    missing -= usize::from(self.is_wanted_by[caller.0] == Some(start));
                    pending.push_back(caller);
                }
            }
        }
    }

    fn has_found(&self, function: FunctionId, start: FunctionId) -> bool {
        self.reaches[function.0] == Some(start)
    }

    fn has_given_up(&self) -> bool {
        self.steps_left == 0
    }
}
