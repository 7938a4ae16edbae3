//! Finds the call for which a compiler assumed a size, which machine code does not mark.

use rustc_hash::FxHashSet;

use super::{CallPath, Hop, StackAnalysis};
use crate::program::{CallId, Figures, FunctionId};
use crate::target::ASSUMED_CALL_BYTES;

impl StackAnalysis<'_> {
    /// A call that seems to be charged the compiler's assumed size: the frames above it and that
    /// size add up to the reported figure.
    pub fn call_assumed_in(&self, kernel: FunctionId, reported: &Figures) -> Option<(CallPath, CallId)> {
        if reported.dynamic_stack == Some(false) || !self.has_room_for_guess(kernel, reported) {
            return None;
        }
        let mut open = vec![(CallPath::of(kernel), reported.scratch_bytes - ASSUMED_CALL_BYTES)];
        let mut seen = FxHashSet::default();
        let mut steps = self.calls_per_kernel();
        while let Some((path, left)) = open.pop() {
            let caller = path.last().function;
            let Some(left) = left.checked_sub(self.program[caller].frame.size.bytes()) else { continue };
            let calls = (0..self.program[caller].calls.len()).map(|index| CallId { caller, index });
            let through = |call: CallId| {
                let hop =
                    self.program[call].direct_callee().map(|function| Hop { function, call: Some(call) });
                CallPath { hops: path.hops.iter().copied().chain(hop).collect(), omitted: 0 }
            };
            steps = steps.checked_sub(calls.len().saturating_mul(path.hops.len()))?;
            if left == 0
                && let Some(call) = calls.clone().rev().max_by_key(|&call| self.suspicion(call))
            {
                return Some((through(call), call));
            }
            let is_new =
                |call: &CallId| self.program[*call].direct_callee().is_some_and(|id| seen.insert((id, left)));
            open.extend(calls.filter(is_new).map(|call| (through(call), left)));
        }
        None
    }

    pub(super) fn has_room_for_guess(&self, kernel: FunctionId, reported: &Figures) -> bool {
        let bytes = reported.scratch_bytes;
        bytes >= ASSUMED_CALL_BYTES && bytes > self.known.of(kernel).bytes
    }

    /// Larger for a call that is more likely to be the one charged.
    fn suspicion(&self, call: CallId) -> u8 {
        match self.program[call].direct_callee() {
            Some(callee) if !self.program[callee].is_defined || self.cycle_of(callee).is_some() => 2,
            Some(callee) => u8::from(self.program[callee].norecurse != Some(true)),
            None => 2,
        }
    }
}
