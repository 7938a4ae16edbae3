//! What makes one variant of a kernel better than another.

use std::cmp::Reverse;

use super::levers::NARROW_LOADS;
use crate::analysis::explain::edit::Edit;
use crate::analysis::{Kernel, Origin, Unit};
use crate::launch::{Limiter, NextOccupancy, largest_block};
use crate::program::Placement;
use crate::target::MAX_BLOCK_SIZE;

/// A kernel is near another wave if it has at most this many VGPRs too many, or a sixteenth of them.
const FEW_VGPRS: u64 = 4;

/// Less is better, and earlier fields weigh more.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    cannot_launch: bool,
    has_dynamic_stack: bool,
    scratch_bytes: u64,
    waves: Reverse<u32>,
    largest_block: Reverse<u32>,
    /// Triton's `num_stages`.
    stages: Reverse<Option<u32>>,
}

impl Rank {
    pub fn of(unit: &Unit, kernel: &Kernel) -> Self {
        let declared = kernel.reported.max_block_size.unwrap_or(MAX_BLOCK_SIZE);
        let launched = kernel.launch.block_size.unwrap_or(declared);
        let fits =
            largest_block(&kernel.reported, unit.target.hardware()).is_none_or(|most| most >= launched);
        Self {
            // It is only predicted if it does not compile.
            cannot_launch: !fits
                || kernel.occupancy == Some(0)
                || unit.origin_of(kernel) == Origin::Predicted,
            has_dynamic_stack: kernel.reported.has_dynamic_stack(),
            scratch_bytes: kernel.reported.scratch_bytes,
            waves: Reverse(kernel.occupancy.unwrap_or(0)),
            // Blocks larger than those that are launched are worth nothing, and Triton launches what it compiled for.
            largest_block: Reverse(if kernel.configuration.is_some() { 0 } else { launched.min(declared) }),
            stages: Reverse(kernel.configuration.and_then(|options| options.num_stages)),
        }
    }

    /// Where the source shows the threads of its launches.
    pub fn launched_with(self, threads: Option<u32>) -> Self {
        Self { largest_block: Reverse(self.largest_block.0.min(threads.unwrap_or(u32::MAX))), ..self }
    }

    pub fn troubles(&self) -> [u64; 3] {
        [self.cannot_launch.into(), self.has_dynamic_stack.into(), self.scratch_bytes]
    }

    pub fn is_clear(&self) -> bool {
        self.troubles() == [0; 3]
    }

    pub fn has_no_more_trouble_than(&self, other: &Self) -> bool {
        self.troubles().into_iter().zip(other.troubles()).all(|(own, other)| own <= other)
    }

    /// Fewer waves and smaller blocks are prices that may be paid. More scratch is one only for a launch.
    pub fn helps(&self, before: &Self) -> bool {
        let is_better = self.troubles() != before.troubles() || self.has_more_waves_than(before);
        !self.cannot_launch && (before.cannot_launch || (self.has_no_more_trouble_than(before) && is_better))
    }

    pub fn has_more_waves_than(&self, other: &Self) -> bool {
        self.waves.0 > other.waves.0
    }

    pub fn is_no_worse_than(&self, other: &Self) -> bool {
        self.has_no_more_trouble_than(other)
            && self.waves <= other.waves
            && self.largest_block <= other.largest_block
            && self.stages <= other.stages
    }
}

pub fn has_something_to_gain(unit: &Unit, kernel: &Kernel) -> bool {
    !Rank::of(unit, kernel).is_clear()
        || waves_within_reach(unit, kernel).is_some()
        || loses_waves_to_promotion(unit, kernel)
}

/// The waves that a few VGPRs less would give.
pub fn waves_within_reach(unit: &Unit, kernel: &Kernel) -> Option<u32> {
    let next = NextOccupancy::of(&kernel.reported, &kernel.launch, unit.target.hardware())?;
    let [need] = next.needs[..] else { return None };
    (need.resource == Limiter::Vgprs && need.has - need.at_most <= FEW_VGPRS.max(need.has / 16))
        .then_some(next.waves)
}

/// Whether LDS limits its waves, and some of that is arrays that the compiler moved there.
pub fn loses_waves_to_promotion(unit: &Unit, kernel: &Kernel) -> bool {
    let occupancy = kernel.launch.occupancy(&kernel.reported, unit.target.hardware());
    let mut objects = unit.program.iter().zip(kernel.function).flat_map(|(program, id)| &program[id].objects);
    occupancy.is_some_and(|occupancy| occupancy.limited_by == Limiter::Lds)
        && objects.any(|object| matches!(object.placement, Placement::Lds { .. }))
}

pub fn costs(before: &Kernel, after: &Kernel, edits: &[Edit]) -> Vec<String> {
    let mut costs = Vec::new();
    if let Some(threads) = after.reported.max_block_size
        && Some(threads) < before.reported.max_block_size
        && before.configuration.is_none()
    {
        costs.push(format!("blocks of more than {threads} threads can no longer be launched"));
    }
    costs.extend(edits.iter().filter_map(unmeasured_cost).map(String::from));
    if let Some((old, new)) = before.occupancy.zip(after.occupancy).filter(|(old, new)| new < old) {
        costs.push(format!("waves per SIMD fall from {old} to {new}"));
    }
    let sizes = [
        ("scratch", before.reported.scratch_bytes, after.reported.scratch_bytes),
        ("LDS", before.lds_bytes(), after.lds_bytes()),
    ];
    costs.extend(
        sizes
            .iter()
            .filter(|(_, old, new)| new > old)
            .map(|(what, old, new)| format!("{new} bytes of {what}, where it has {old}")),
    );
    let is_option = |edit: &Edit| {
        matches!(
            edit,
            Edit::PromoteArrays { .. } | Edit::LlvmOption(_) | Edit::ClangOption(_) | Edit::WaveSize(_)
        )
    };
    costs.extend(
        edits.iter().any(is_option).then(|| "an option holds for every kernel of the file".to_owned()),
    );
    costs
}

fn unmeasured_cost(edit: &Edit) -> Option<&'static str> {
    match edit {
        Edit::NumStages(_) | Edit::Barrier { .. } => Some("loads overlap less with arithmetic"),
        Edit::Fences(_) => Some("values are loaded again, and loads overlap less with arithmetic"),
        _ if *edit == NARROW_LOADS => Some("fewer loads and stores are joined into wide ones"),
        Edit::Define(_) => Some("no assertion of the file is checked, on the host either"),
        _ => None,
    }
}
