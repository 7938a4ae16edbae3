//! Which registers a callee must preserve.
//!
//! Upstream: `CSR_AMDGPU` in `AMDGPUCallingConv.td`.

use std::ops::Range;

use crate::model::empirical::MOST_SGPR_SPILL_VGPRS;
use crate::target::WORD;

/// ABI: v0 to v39 are free to use.
pub const FREE_VGPRS: u32 = 40;
/// ABI: from there, this many callee-saved registers alternate with as many free ones.
pub const STRIPE: u32 = 8;
/// ABI: a0 to a31 are free to use.
pub const FREE_AGPRS: u32 = 32;
/// ABI: s0 to s29 are free to use.
pub const FREE_SGPRS: u32 = 30;
/// ABI: the first of those hold implicit arguments.
pub const IMPLICIT_SGPRS: u32 = 16;
/// ABI: the return address and the frame pointer, which a caller keeps in lanes of a VGPR.
pub const FRAME_LANES: u32 = 3;
/// ABI: the SGPRs of a lane mask, which is a comparison's result or what a branch saves. Wave32 needs only one.
#[cfg(feature = "llvm")]
pub const MASK: u32 = 2;
/// Upstream: the default of `-amdgpu-mem-intrinsic-expand-size`. A longer copy becomes a loop.
#[cfg(feature = "llvm")]
pub const LONGEST_INLINE_COPY: u64 = 1024;

/// ABI: where scalar registers are striped too, every other stripe of these is free, from the first.
const FREE_SGPR_STRIPES: Range<u32> = 40..96;

pub fn is_saved_sgpr(number: u32, is_striped: bool) -> bool {
    let is_in_free_stripe = FREE_SGPR_STRIPES.contains(&number) && number / STRIPE % 2 == 1;
    number >= FREE_SGPRS && !(is_striped && is_in_free_stripe)
}

/// A set of callee-saved VGPRs; bit 0 is v40.
pub type SavedSet = u128;

/// The callee-saved ones among these VGPRs.
pub fn saved_among(vgprs: &[u32]) -> SavedSet {
    let mut set = 0;
    for &number in vgprs.iter().filter(|&&number| number >= FREE_VGPRS && number / STRIPE % 2 == 1) {
        set |= only((number - FREE_VGPRS) / (2 * STRIPE) * STRIPE + number % STRIPE);
    }
    set
}

/// The lowest `count` registers that are not `taken`.
pub fn lowest_free(taken: SavedSet, count: u32) -> SavedSet {
    let mut chosen = 0;
    for _ in 0..count.min(SavedSet::BITS) {
        chosen |= only((taken | chosen).trailing_ones());
    }
    chosen
}

fn only(position: u32) -> SavedSet {
    SavedSet::unbounded_shl(1, position)
}

/// How many of the first `vgprs` are callee-saved.
pub fn saved_vgprs_below(vgprs: u32) -> u32 {
    let striped = vgprs.saturating_sub(FREE_VGPRS);
    striped / (2 * STRIPE) * STRIPE + (striped % (2 * STRIPE)).min(STRIPE)
}

/// The most that a function with this many VGPRs can save: the callee-saved ones, and those that SGPRs spill to.
pub fn most_saved_bytes(vgprs: u32) -> u64 {
    let callee_saved = (vgprs.saturating_sub(FREE_VGPRS - STRIPE) / 2).next_multiple_of(STRIPE);
    WORD * u64::from(callee_saved + MOST_SGPR_SPILL_VGPRS)
}
