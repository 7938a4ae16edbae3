//! The parts of a module that can be compiled apart and still give the figures of the whole.
//!
//! Upstream: what `AMDGPULowerModuleLDS`, `AMDGPUAttributor`, `MCResourceInfo` and `isSafeForNoCSROpt` take from
//! functions that a kernel does not call.

use rustc_hash::{FxHashMap, FxHashSet};

use super::empirical::{FUNCTION_COST, MOST_COST_OF_PARTS, SMALLEST_PART};
use crate::program::{FunctionId, Linkage, Program};
use crate::target::{Attributor, Release};

/// Some kernels, and all that must be compiled with them.
#[derive(Default)]
pub struct Partition<'a> {
    pub functions: FxHashSet<&'a str>,
    cost: u64,
}

pub struct ModuleSplitter<'a> {
    as_written: &'a Program,
    /// The program after the back end's own passes, which can add calls.
    lowered: &'a Program,
    written_ids: FxHashMap<&'a str, FunctionId>,
    /// By function of `as_written`, whether its code depends on functions that are not below it.
    is_entangled: Vec<bool>,
    /// For a local function, one that marks a call to it `tail`. That call makes it save registers for all callers.
    tail_callers: FxHashMap<FunctionId, FunctionId>,
}

impl<'a> ModuleSplitter<'a> {
    pub fn new(as_written: &'a Program, lowered: &'a Program, release: &Release) -> Self {
        // Which variables then share a block depends on all kernels, and old releases give every kernel that block.
        let has_shared_lds =
            lowered.functions.iter().any(|function| !function.is_kernel && !function.lds_uses.is_empty());
        let on_cycles = as_written.on_direct_cycles();
        let is_entangled = |id: FunctionId| {
            let function = &as_written[id];
            // An unknown or recursive callee is taken to use the registers of the module's largest function.
            let is_open = !function.is_defined || function.calls_pointer() || on_cycles[id.0];
            let follows_all_users = release.attributor == Attributor::InLlc
                || (function.linkage == Linkage::Local && function.address_taken);
            has_shared_lds
                || is_open
                || !function.assembly_calls.is_empty()
                || (!function.is_kernel && follows_all_users)
        };
        let mut tail_callers = FxHashMap::default();
        for id in as_written.ids() {
            let callees = as_written[id]
                .calls
                .iter()
                .filter(|call| call.is_marked_tail)
                .filter_map(|call| call.direct_callee());
            tail_callers.extend(
                callees
                    .filter(|&callee| as_written[callee].linkage == Linkage::Local)
                    .map(|callee| (callee, id)),
            );
        }
        Self {
            as_written,
            lowered,
            written_ids: as_written.ids().map(|id| (as_written[id].name.as_str(), id)).collect(),
            is_entangled: as_written.ids().map(is_entangled).collect(),
            tail_callers,
        }
    }

    /// Shares `kernels`, which are ids in the lowered program, among at most `most` partitions, the costliest first.
    ///
    /// `None` if the module must be compiled whole.
    pub fn partitions(&self, kernels: &[FunctionId], most: usize) -> Option<Vec<Partition<'a>>> {
        let together = self.partition(kernels)?;
        let count = most.min(kernels.len()).min((together.cost / SMALLEST_PART) as usize);
        if count < 2 {
            return Some(vec![together]);
        }
        // Callees are left out of the weights: following them from each kernel could take quadratic time.
        let weight = |&kernel: &FunctionId| FUNCTION_COST + u64::from(self.lowered[kernel].ir.instructions);
        let mut kernels = kernels.to_vec();
        let mut shares = vec![(0, Vec::new()); count];
        kernels.sort_by_key(|kernel| std::cmp::Reverse(weight(kernel)));
        for kernel in kernels {
            let (load, share) = shares.iter_mut().min_by_key(|(load, _)| *load)?;
            *load += weight(&kernel);
            share.push(kernel);
        }
        let mut partitions: Vec<_> =
            shares.iter().map(|(_, share)| self.partition(share)).collect::<Option<_>>()?;
        partitions.sort_by_key(|partition| std::cmp::Reverse(partition.cost));
        // Each partition compiles its own copy of the callees that kernels share.
        let is_worthwhile = partitions.iter().map(|partition| partition.cost).sum::<u64>() * 100
            <= together.cost * MOST_COST_OF_PARTS;
        Some(if is_worthwhile { partitions } else { vec![together] })
    }

    fn partition(&self, kernels: &[FunctionId]) -> Option<Partition<'a>> {
        let written =
            kernels.iter().map(|&kernel| self.written_ids.get(self.lowered[kernel].name.as_str()).copied());
        let mut partition = Partition::default();
        let mut is_called_by_tail = FxHashSet::default();
        let mut pending = written.collect::<Option<Vec<_>>>()?;
        let mut callees = Vec::new();
        loop {
            while let Some(id) = pending.pop() {
                let function = &self.as_written[id];
                if self.is_entangled[id.0] {
                    return None;
                }
                if partition.functions.insert(&function.name) {
                    partition.cost += FUNCTION_COST + u64::from(function.ir.instructions);
                    pending.extend(function.direct_callees());
                    let marked = function.calls.iter().filter(|call| call.is_marked_tail);
                    is_called_by_tail.extend(marked.filter_map(|call| call.direct_callee()));
                    callees.push(id);
                }
            }
            let missing = callees.drain(..).filter(|callee| !is_called_by_tail.contains(callee));
            pending.extend(missing.filter_map(|callee| self.tail_callers.get(&callee)));
            if pending.is_empty() {
                break;
            }
        }
        let kept = self
            .lowered
            .functions
            .iter()
            .filter(|function| partition.functions.contains(function.name.as_str()));
        let mut lowered_callees = kept.flat_map(|function| function.direct_callees());
        lowered_callees
            .all(|callee| partition.functions.contains(self.lowered[callee].name.as_str()))
            .then_some(partition)
    }

    /// The functions that a partition can do without.
    pub fn dropped_from(&self, partition: &Partition<'_>) -> Vec<String> {
        let defined = self.as_written.functions.iter().filter(|function| function.is_defined);
        defined
            .map(|function| &function.name)
            .filter(|name| !partition.functions.contains(name.as_str()))
            .cloned()
            .collect()
    }
}
