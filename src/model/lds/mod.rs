//! LDS: which variables each kernel pays for.
//!
//! Upstream: `AMDGPULowerModuleLDS`, and `AMDGPUMachineFunction::allocateLDSGlobal`.

mod block;
mod reach;
mod shares;

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use reach::Reach;
pub use shares::{LdsShare, LdsShares};

use super::inputs::Scans;
use crate::program::{Function, FunctionId, LdsId, Program};
use crate::target::{LdsBlock, Release, Revocation};

pub struct KernelLds {
    pub kernel: FunctionId,
    pub static_bytes: u64,
    /// The alignment of the dynamic LDS that follows, if the kernel has any.
    pub dynamic_align: Option<u64>,
    aligns_for_dynamic: bool,
    pub shares: LdsShares,
    pub unallocated: Vec<LdsId>,
    /// Whether its callees find a variable through a table, and lowering says that they need the kernel's ID.
    pub revokes_no_kernel_id: bool,
}

impl KernelLds {
    pub fn total_bytes(&self) -> u64 {
        match self.dynamic_align {
            Some(align) if self.aligns_for_dynamic => self.static_bytes.next_multiple_of(align),
            _ => self.static_bytes,
        }
    }
}

/// One entry for each kernel, in module order.
pub fn allocate(program: &Program, scans: &Scans, release: &Release) -> Vec<KernelLds> {
    let reach = Reach::of(program, scans, release);
    let shared = Arc::new(shared_block(program, release, &reach));
    let shared_bytes = block::packed(program, &Vec::from_iter(shared.ones().map(LdsId))).bytes;
    let module = ModuleLds { program, scans, release, reach, shared, shared_bytes };
    program.kernels().enumerate().map(|(position, kernel)| module.allocate(position, kernel)).collect()
}

struct ModuleLds<'a> {
    program: &'a Program,
    scans: &'a Scans,
    release: &'a Release,
    reach: Reach,
    /// The variables of `llvm.amdgcn.module.lds`.
    shared: Arc<FixedBitSet>,
    shared_bytes: u64,
}

impl ModuleLds<'_> {
    /// `position` is the kernel's among the kernels.
    fn allocate(&self, position: usize, kernel: FunctionId) -> KernelLds {
        let program = self.program;
        let function = &self.program[kernel];
        let through_calls = &self.reach.charged[position];
        let used = shares::used(function, through_calls);
        let pays_shared = self.pays_for_shared_block(kernel, &used, through_calls);
        let is_paid_for_as_shared = |id: LdsId| pays_shared && self.shared.contains(id.0);

        let own: Vec<LdsId> = used
            .iter()
            .copied()
            .filter(|&id| !program[id].is_dynamic && !is_paid_for_as_shared(id))
            .collect();
        let is_unallocated = |&id: &LdsId| {
            !program[id].is_dynamic && used.binary_search(&id).is_err() && !is_paid_for_as_shared(id)
        };
        KernelLds {
            kernel,
            static_bytes: self.static_bytes(function, &own, if pays_shared { self.shared_bytes } else { 0 }),
            dynamic_align: self.dynamic_align(function, &used),
            aligns_for_dynamic: self.release.dynamic_lds_aligns,
            shares: LdsShares {
                through_calls: through_calls.clone(),
                shared_block: pays_shared.then(|| self.shared.clone()),
                promoted: Vec::new(),
            },
            unallocated: self.reach.possible[position].ones().map(LdsId).filter(is_unallocated).collect(),
            revokes_no_kernel_id: through_calls.ones().any(|id| self.is_found_by_kernel_id(LdsId(id))),
        }
    }

    fn pays_for_shared_block(&self, kernel: FunctionId, used: &[LdsId], through_calls: &FixedBitSet) -> bool {
        match self.release.lds_block {
            LdsBlock::EveryKernel => true,
            LdsBlock::CallingKernels => {
                self.scans[kernel].has_call_before_codegenprepare
                    || self.program[kernel].ir.has_inline_assembly
                    || used.iter().any(|id| self.shared.contains(id.0))
            }
            _ => !through_calls.is_disjoint(&self.shared),
        }
    }

    /// Where the kernel's `own` variables end, if they start at `start`.
    fn static_bytes(&self, kernel: &Function, own: &[LdsId], start: u64) -> u64 {
        let program = self.program;
        let placed =
            own.iter().filter_map(|&id| Some(program[id].address?.saturating_add(program[id].bytes))).max();
        match kernel.range_attribute("amdgpu-lds-size") {
            // The module has been through LDS lowering already, as in link-time optimization.
            Some((stated, _)) if placed.is_some() || own.is_empty() => {
                u64::from(stated).max(placed.unwrap_or(0))
            }
            _ if self.release.lds_block == LdsBlock::NoBlock => block::in_order(program, own),
            _ => {
                let (constants, lowered): (Vec<_>, Vec<_>) =
                    own.iter().partition(|&&id| program[id].is_constant);
                let end = block::packed(program, &lowered).after(start);
                constants.iter().fold(end, |end, &id| block::packed(program, &[id]).after(end))
            }
        }
    }

    fn dynamic_align(&self, kernel: &Function, used: &[LdsId]) -> Option<u64> {
        let counts = |id: &&LdsId| self.release.dynamic_lds_through_calls || kernel.lds_uses.contains(id);
        let variables = used.iter().filter(|&&id| self.program[id].is_dynamic).filter(counts);
        variables.map(|&id| self.program[id].align).max()
    }

    /// Whether a callee looks the variable up in a table, by the kernel's ID.
    fn is_found_by_kernel_id(&self, id: LdsId) -> bool {
        match self.release.lds_revokes_no_kernel_id {
            Revocation::Never => false,
            revocation if self.program[id].is_dynamic => revocation == Revocation::AnyTable,
            _ => !self.shared.contains(id.0) && self.reach.kernel_count[id.0] > 1,
        }
    }
}

/// The variables that lie at the same address in every kernel that has them.
fn shared_block(program: &Program, release: &Release, reach: &Reach) -> FixedBitSet {
    let is_static = |&id: &usize| !program.lds[id].is_dynamic && program.lds[id].address.is_none();
    let reached = || (0..program.lds.len()).filter(is_static).filter(|&id| reach.kernel_count[id] > 0);
    let mut block = FixedBitSet::with_capacity(program.lds.len());
    match release.lds_block {
        LdsBlock::NoBlock => {}
        LdsBlock::EveryKernel | LdsBlock::CallingKernels => {
            let functions = program.functions.iter().filter(|function| !function.is_kernel);
            block.extend(functions.flat_map(|function| &function.lds_uses).map(|id| id.0).filter(is_static));
        }
        LdsBlock::ReachingKernels => block.extend(reached()),
        LdsBlock::SubsetOfRoot | LdsBlock::EqualToRoot => {
            let popularity = |&id: &usize| {
                (reach.kernel_count[id], std::cmp::Reverse(program.lds[id].bytes), &program.lds[id].name)
            };
            let candidates = (0..program.lds.len()).filter(|&id| reach.kernel_count[id] > 1);
            let Some(root) = candidates.max_by_key(popularity) else { return block };
            let wanted =
                if release.lds_block == LdsBlock::EqualToRoot { reach.kernel_count[root] } else { 2 };
            block.extend(reached().filter(|&id| reach.kernel_count[id] >= wanted));
            for outside in reach.charged.iter().filter(|variables| !variables.contains(root)) {
                block.difference_with(outside);
            }
        }
    }
    block
}
