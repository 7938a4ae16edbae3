//! The order in which the back end meets functions. Within a cycle, sizes depend on it.
//!
//! Upstream: `scc_iterator` and `po_iterator` over the `CallGraph`.

use crate::program::{Function, FunctionId, Linkage, Program};
use crate::target::EvaluationOrder;

/// Whether the back end generates code for it. `available_externally` bodies are only hints.
pub fn is_emitted(function: &Function) -> bool {
    function.is_defined && function.linkage != Linkage::AvailableExternally
}

/// Every emitted function, by a depth-first walk from those that other modules could call.
pub fn evaluation(program: &Program, order: EvaluationOrder) -> Vec<FunctionId> {
    let is_root = |&id: &FunctionId| {
        let function = &program[id];
        function.linkage != Linkage::Local || function.address_taken || function.ir.is_retained
    };
    let mut walk = Walk::new(program);
    for root in program.ids().filter(is_root).chain(program.ids()) {
        walk.from(root);
    }
    let mut functions = if order == EvaluationOrder::PostOrder { walk.finished } else { walk.popped };
    functions.retain(|&id| is_emitted(&program[id]));
    functions
}

/// Tarjan's algorithm. Crates give the same components, but not the order within them that LLVM has.
struct Walk<'a> {
    program: &'a Program,
    /// When each function was first met; `DONE` once its component is popped.
    met: Vec<Option<usize>>,
    clock: usize,
    open: Vec<FunctionId>,
    finished: Vec<FunctionId>,
    popped: Vec<FunctionId>,
}

/// Upstream: `scc_iterator` marks a finished node in the same way.
const DONE: usize = usize::MAX;

impl<'a> Walk<'a> {
    fn new(program: &'a Program) -> Self {
        let met = vec![None; program.functions.len()];
        Self { program, met, clock: 0, open: Vec::new(), finished: Vec::new(), popped: Vec::new() }
    }

    fn from(&mut self, root: FunctionId) {
        // Each entry is a function, its callees yet to visit, and the earliest function that it reaches.
        let mut path = Vec::new();
        let mut next = Some(root).filter(|root| self.met[root.0].is_none());
        loop {
            if let Some(function) = next.take() {
                self.clock += 1;
                self.met[function.0] = Some(self.clock);
                self.open.push(function);
                path.push((function, self.program[function].visible_callees().flatten(), self.clock));
            }
            let Some((function, callees, earliest)) = path.last_mut() else { return };
            if let Some(callee) = callees.next() {
                match self.met[callee.0] {
                    Some(when) => *earliest = when.min(*earliest),
                    None => next = Some(callee),
                }
                continue;
            }
            let function = *function;
            let earliest = *earliest;
            path.pop();
            if let Some((_, _, callers)) = path.last_mut() {
                *callers = earliest.min(*callers);
            }
            self.finish(function, earliest);
        }
    }

    fn finish(&mut self, function: FunctionId, earliest: usize) {
        self.finished.push(function);
        if self.met[function.0] == Some(earliest) {
            while let Some(member) = self.open.pop() {
                self.met[member.0] = Some(DONE);
                self.popped.push(member);
                if member == function {
                    break;
                }
            }
        }
    }
}
