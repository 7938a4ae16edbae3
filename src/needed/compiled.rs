//! *Needed* for compiled code. Where machine code hides some frames, the descriptor still counts them.

use super::{Bound, Needed, StackAnalysis};
use crate::program::{Figures, FunctionId};
use crate::target::ASSUMED_ALLOCA_BYTES;

/// `holds_assumed_sizes` says whether the kernel's compiler pads a size for what it cannot bound.
pub fn of_compiled(
    stacks: &StackAnalysis<'_>,
    kernel: FunctionId,
    reported: &Figures,
    holds_assumed_sizes: bool,
) -> Needed {
    let found = stacks.needed(kernel);
    let described = from_descriptor(reported, holds_assumed_sizes);
    if found.bound != Bound::AtLeast || found.bytes > described.bytes {
        return found;
    }
    // The descriptor leaves out what a pointer, a cycle or the linker adds.
    let counts_everything = described.bound != Bound::AtLeast
        && stacks.only_frames_are_hidden(kernel)
        && !stacks.reaches_unseen_call(kernel);
    // It also counts frames that a tail call has freed, and perhaps an assumed size.
    let may_overstate = stacks.reaches_tail_call(kernel) || described.bound == Bound::Estimate;
    if !may_overstate {
        return if counts_everything { described } else { Needed { bound: Bound::AtLeast, ..described } };
    }
    if counts_everything && stacks.call_assumed_in(kernel, reported).is_none() {
        return Needed { bound: Bound::Estimate, ..described };
    }
    found
}

/// All that is known without a call graph.
pub fn from_descriptor(reported: &Figures, holds_assumed_sizes: bool) -> Needed {
    let bytes = reported.scratch_bytes;
    match reported.dynamic_stack {
        // Each assumed size is a multiple of the smallest, so the remainder is real.
        Some(true) if holds_assumed_sizes => {
            Needed { bytes: bytes % ASSUMED_ALLOCA_BYTES, bound: Bound::AtLeast }
        }
        Some(true) => Needed { bytes, bound: Bound::AtLeast },
        None if holds_assumed_sizes && bytes >= ASSUMED_ALLOCA_BYTES => {
            Needed { bytes, bound: Bound::Estimate }
        }
        _ => Needed { bytes, bound: if reported.scratch_exact { Bound::Exact } else { Bound::Estimate } },
    }
}
