//! Every number in the model that was fitted to measurements, and has no counterpart in LLVM.
//!
//! Upstream: none. They stand in for instruction selection, scheduling and register allocation.
//!
//! The margins decide which sizes are called exact. That claim is therefore measured, not proved: no recorded
//! answer and no generated program contradicts it, and the tests hold the model to that.

/// Empirical: the VGPRs that instruction selection can add to the values that IR shows.
pub const VGPR_MARGIN: u32 = 8;
/// Empirical: the SGPRs that instruction selection can add to the values that IR shows.
pub const SGPR_MARGIN: u32 = 4;
/// Empirical, from `frame_register_spills.ll`: what the instruction at hand needs beside the values that are held.
pub const WORKING_VGPRS: u32 = 4;

// These were fitted to `corpus/programs/heavy`, generated kernels, and programs from ggml, HeCBench and Triton.

/// Empirical: the real schedule holds this percentage of what the sparest order does, unless the IR's order holds less.
pub const SCHEDULER_SHORTFALL: u32 = 110;
/// Empirical: the percentage of its pressure that a function takes at the least.
pub const LEAST_DEMAND: u32 = 75;
/// Empirical: the percentage of its pressure that a function most likely takes.
pub const LIKELY_DEMAND: u32 = 102;
/// Empirical: the percentage of a block's loads that the scheduler starts early although registers are short.
pub const EARLY_LOADS_IN_NEED: u32 = 7;
/// Empirical: the percentage of a block's loads that the scheduler starts early where there is room.
pub const EARLY_LOADS_WITH_ROOM: u32 = 25;
/// Empirical: the percentage of a block's broadcast loads that start early. Nothing holds them back, as they wait for no address.
pub const EARLY_BROADCASTS: u32 = 10;
/// Empirical: the percentage of those loads that start early at the most.
pub const MOST_EARLY_BROADCASTS: u32 = 35;
/// Empirical: a function does not spill if this percentage of its pressure fits, with [`SPARE_VGPRS`] more.
pub const SAFE_DEMAND: u32 = 130;
/// Empirical: the VGPRs that any bound on a function's demand leaves to spare.
pub const SPARE_VGPRS: u32 = 12;
/// Empirical: the percentage of its scalar values that a function may keep in vector registers after all.
pub const SCALARS_MOVED: u32 = 25;
/// Empirical: the percentage of its pressure that a function which spills takes at the most.
pub const WORST_DEMAND: u32 = 200;
/// Empirical: the most slots that scalars and values beside calls take, as a percentage of those that find no register.
pub const WORST_SPILLS: u32 = 200;
/// Empirical: the further slots that splitting takes, as a percentage of the spilled values that outlive a block.
pub const SPILL_WASTE: u32 = 10;
/// Empirical: the registers that a function may save beyond those that are predicted, for each call that returns to it.
pub const UNFORESEEN_SAVES: u32 = 2;
/// Empirical: past this many calls, another adds none.
pub const CALLS_WITH_UNFORESEEN_SAVES: usize = 4;
/// Empirical: the percentage of the registers that it seems to save that a function saves at the most.
pub const WORST_SAVES: u32 = 150;
/// Empirical: below this percentage of its budget, a function's pressure needs no closer look.
pub const NEAR_BUDGET: u32 = 55;
/// Empirical: the most VGPRs that a function was seen to spill SGPRs to.
pub const MOST_SGPR_SPILL_VGPRS: u32 = 4;

/// Empirical: a function with no more instructions is cleaned up whenever that could change its frame, as it costs
/// little. A longer one is cleaned up only if it shows something to fold.
pub const SHORT_FUNCTION: usize = 60;

/// Empirical: the temporaries of a division, for each word of its operands.
pub const DIVISION_TEMPORARIES: u32 = 12;
/// Empirical: the temporaries, for each word, of an atomic update or an intrinsic that is not known to be one instruction.
pub const EXPANSION_TEMPORARIES: u32 = 8;
/// Empirical: the temporaries, for each word, of a multiplication or a conversion that is wider than a word.
pub const WIDE_ARITHMETIC_TEMPORARIES: u32 = 4;
/// Empirical: the temporaries, for each word, of an access to a vector at a variable index.
pub const INDEXING_TEMPORARIES: u32 = 2;
/// Empirical: the temporaries of an address-space cast, and the addresses of a copy.
pub const ADDRESS_TEMPORARIES: u32 = 4;
/// Empirical: the temporaries of a copy that becomes a loop.
pub const COPY_LOOP_TEMPORARIES: u32 = 96;

/// Empirical: at -O0, of a call's result, this many words stay in registers while the others go through slots.
pub const UNSPILLED_RESULT_WORDS: u64 = 2;
/// Empirical: at -O0, the percentage of the values that outlive a block in IR that have slots at the most.
pub const WORST_UNOPTIMIZED_SPILLS: u64 = 150;
/// Empirical: at -O0, the percentage of the scalars and of the peak that may get slots as well.
pub const UNFORESEEN_UNOPTIMIZED_SPILLS: u32 = 50;

/// Empirical: what an empty function costs to compile, in instructions.
pub const FUNCTION_COST: u64 = 30;
/// Empirical: a part of a module with fewer instructions does not pay for a worker of its own.
pub const SMALLEST_PART: u64 = 2000;
/// Empirical: the parts of a module, each with its copy of shared callees, may cost this percentage of the whole.
pub const MOST_COST_OF_PARTS: u64 = 150;

/// Empirical, from `frame_indexed_vector.ll`: whether a run of insertions into a vector stays in registers.
pub fn has_register_tuple(element_bytes: u64, length: u64) -> bool {
    matches!((element_bytes, length), (4, ..=12 | 16 | 32) | (8, ..=4 | 8 | 16) | (2, ..=4))
}

pub fn percent(words: u32, percentage: u32) -> u32 {
    (u64::from(words) * u64::from(percentage) / 100) as u32
}

/// The vector registers that an expanded operation most likely holds while it runs, for each word of an element.
#[cfg(feature = "llvm")]
pub mod temporaries {
    /// Empirical: a division or a root that starts from a reciprocal.
    pub const DIVISION: u32 = 4;
    /// Empirical: a division of 64-bit integers, or a floating-point remainder.
    pub const LONG_DIVISION: u32 = 8;
    /// Empirical: a multiplication or a conversion, for each word past the first.
    pub const ARITHMETIC: u32 = 2;
}
