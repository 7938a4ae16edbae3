//! LDS: which variables each kernel pays for.

mod block;
mod reach;
mod shares;

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use reach::Reach;
pub use shares::{LdsShare, LdsShares};

use crate::program::{FunctionId, LdsId, Program};
use crate::target::{LdsBlock, Release, Revocation};

#[derive(Clone)]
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
        self.static_bytes
            .next_multiple_of(self.dynamic_align.filter(|_| self.aligns_for_dynamic).unwrap_or(1))
    }
}

/// One entry for each kernel, in module order.
pub fn allocate(program: &Program, release: &Release) -> Vec<KernelLds> {
    let reach = Reach::of(program, release);
    let shared = Arc::new(shared_block(program, release, &reach));
    let shared_ids: Vec<LdsId> = shared.ones().map(LdsId).collect();
    let shared_bytes = block::packed(program, &shared_ids).bytes;

    let allocate_one = |(position, kernel): (usize, FunctionId)| {
        let function = &program[kernel];
        let through_calls = &reach.charged[position];
        let used = shares::used(function, through_calls);
        let names_shared = || used.iter().any(|id| shared.contains(id.0));
        let pays_shared = match release.lds_block {
            LdsBlock::EveryKernel => true,
            LdsBlock::CallingKernels => {
                function.body.had_call || function.body.has_assembly || names_shared()
            }
            _ => !through_calls.is_disjoint(&shared),
        };
        let (mut dynamic, mut own): (Vec<LdsId>, Vec<LdsId>) =
            used.iter().partition(|&&id| program[id].is_dynamic);
        dynamic.retain(|id| release.dynamic_lds_through_calls || function.lds_uses.contains(id));
        own.retain(|id| !(pays_shared && shared.contains(id.0)));

        let start = if pays_shared { shared_bytes } else { 0 };
        let placed =
            own.iter().filter_map(|&id| Some(program[id].address?.saturating_add(program[id].bytes))).max();
        let static_bytes = match function.range_attribute("amdgpu-lds-size") {
            // The module has been through LDS lowering already, as in link-time optimization.
            Some((stated, _)) if placed.is_some() || own.is_empty() => {
                u64::from(stated).max(placed.unwrap_or(0))
            }
            _ if release.lds_block == LdsBlock::NoBlock => block::in_order(program, &own),
            _ => block::packed(program, &own).after(start),
        };

        let is_allocated =
            |id: &LdsId| used.binary_search(id).is_ok() || (pays_shared && shared.contains(id.0));
        KernelLds {
            kernel,
            static_bytes,
            dynamic_align: dynamic.iter().map(|&id| program[id].align).max(),
            aligns_for_dynamic: release.dynamic_lds_aligns,
            shares: LdsShares {
                through_calls: through_calls.clone(),
                shared_block: pays_shared.then(|| shared.clone()),
                promoted: Vec::new(),
            },
            unallocated: reach.possible[position]
                .ones()
                .map(LdsId)
                .filter(|id| !is_allocated(id) && !program[*id].is_dynamic)
                .collect(),
            revokes_no_kernel_id: through_calls.ones().any(|id| match release.lds_revokes_no_kernel_id {
                Revocation::Never => false,
                revocation if program.lds[id].is_dynamic => revocation == Revocation::AnyTable,
                _ => !shared.contains(id) && reach.kernel_count[id] > 1,
            }),
        }
    };
    program.kernels().enumerate().map(allocate_one).collect()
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
