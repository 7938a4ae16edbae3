//! Every number in the model that was fitted to measurements, and has no counterpart in LLVM.
//!
//! Upstream: none. They stand in for instruction selection, scheduling and register allocation.
//!
//! The margins decide which sizes are called exact. That claim is therefore measured, not proved: no recorded
//! answer and no generated program contradicts it, and the tests hold the model to that.

/// Empirical: the VGPRs that instruction selection can add to the values that IR shows.
pub const VGPR_MARGIN: u32 = 8;
/// Empirical: the same for SGPRs.
pub const SGPR_MARGIN: u32 = 4;
/// Empirical, from `frame_register_spills.ll`: what the instruction at hand needs beside the values that are held.
pub const WORKING_VGPRS: u32 = 4;
/// Empirical, like the seven after it, from `corpus/programs/heavy`, ggml, HeCBench and Triton: the real schedule holds
/// this percentage of what the sparest order does, unless the IR's own order holds less.
pub const SCHEDULER_SHORTFALL: u32 = 115;
/// Empirical: the percentage of its pressure that a function takes at the least.
pub const LEAST_DEMAND: u32 = 80;
/// Empirical: what it most likely takes.
pub const LIKELY_DEMAND: u32 = 102;
/// Empirical: a function does not spill if this percentage of its pressure fits.
pub const CROWDED_DEMAND: u32 = 130;
/// Empirical: with this many VGPRs more.
pub const CROWDED_VGPRS: u32 = 12;
/// Empirical: the percentage of its pressure that a function which spills takes at the most.
pub const WORST_DEMAND: u32 = 185;
/// Empirical: the further slots that splitting takes, as a percentage of the spilled values that outlive a block.
pub const SPILL_WASTE: u32 = 35;
/// Empirical: the registers that a function may save beyond those that are predicted, for each call that returns to it.
pub const UNFORESEEN_SAVES: u32 = 2;
/// Empirical: below this percentage of its budget, a function's pressure needs no closer look.
pub const NEAR_BUDGET: u32 = 55;
/// Empirical: the most VGPRs that a function was seen to spill SGPRs to.
pub const MOST_SGPR_SPILL_VGPRS: u32 = 4;

/// Empirical: a function with no more instructions is cleaned up whenever that could change its frame, as it costs
/// little. A longer one is cleaned up only if it shows something to fold.
pub const SHORT_FUNCTION: usize = 60;

/// Empirical: the temporaries of a division, for each word of its operands.
pub const DIVISION_TEMPORARIES: u32 = 12;
/// Empirical: the same for an atomic update, and for an intrinsic that is not known to be one instruction.
pub const EXPANSION_TEMPORARIES: u32 = 8;
/// Empirical: the same for a multiplication or a conversion that is wider than a word.
pub const WIDE_ARITHMETIC_TEMPORARIES: u32 = 4;
/// Empirical: the same for an access to a vector at a variable index.
pub const INDEXING_TEMPORARIES: u32 = 2;
/// Empirical: the temporaries of an address-space cast, and the addresses of a copy.
pub const ADDRESS_TEMPORARIES: u32 = 4;
/// Empirical: those of a copy that becomes a loop.
pub const COPY_LOOP_TEMPORARIES: u32 = 96;

/// Empirical, from `frame_indexed_vector.ll`: whether a run of insertions into a vector stays in registers.
pub fn has_register_tuple(element_bytes: u64, length: u64) -> bool {
    matches!((element_bytes, length), (4, ..=12 | 16 | 32) | (8, ..=4 | 8 | 16) | (2, ..=4))
}
