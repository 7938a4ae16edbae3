//! What a kernel's LDS is made of.
//!
//! Upstream: none. The back end keeps only the total.

use std::sync::Arc;

use fixedbitset::FixedBitSet;

use crate::program::{Function, LdsId};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LdsShare {
    /// A variable that the kernel names or reaches.
    Reached(LdsId),
    /// A variable that it pays for only because it lies in the block that kernels share.
    SharedBlock(LdsId),
    /// The kernel's own stack object at this index, moved to LDS.
    Promoted { object: usize, bytes: u64 },
}

/// Kernels share these sets, since a list for each would take the product of kernels and variables.
#[derive(Debug, Clone)]
pub struct LdsShares {
    pub(super) through_calls: Arc<FixedBitSet>,
    /// Present if the kernel pays for it.
    pub(super) shared_block: Option<Arc<FixedBitSet>>,
    pub promoted: Vec<LdsShare>,
}

impl LdsShares {
    pub fn list(&self, kernel: &Function) -> impl Iterator<Item = LdsShare> {
        let used = used(kernel, &self.through_calls);
        let in_block = self.shared_block.iter().flat_map(|block| block.ones()).map(LdsId);
        let passengers: Vec<_> = in_block.filter(|id| used.binary_search(id).is_err()).collect();
        let variables =
            used.into_iter().map(LdsShare::Reached).chain(passengers.into_iter().map(LdsShare::SharedBlock));
        variables.chain(self.promoted.iter().copied())
    }
}

/// The variables that a kernel names or reaches, in order.
pub fn used(kernel: &Function, through_calls: &FixedBitSet) -> Vec<LdsId> {
    let mut used: Vec<_> = through_calls.ones().map(LdsId).chain(kernel.lds_uses.iter().copied()).collect();
    used.sort_unstable();
    used.dedup();
    used
}
