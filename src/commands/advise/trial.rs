//! Variants that were compiled, and which of them are worth listing.

use super::candidates::KEEP_OUT_OF_LDS;
use super::rank::Rank;
use super::rewrite::front_end_options;
use crate::analysis::{Kernel, Unit};
use crate::explain::edit::Edit;

/// What came of some edits.
pub struct Trial {
    pub edits: Vec<Edit>,
    pub rank: Rank,
    unit: Unit,
    position: usize,
}

impl Trial {
    /// `position` is the kernel's place in `unit`.
    pub fn new(edits: Vec<Edit>, unit: Unit, position: usize) -> Self {
        Self { edits, rank: Rank::of(&unit, &unit.kernels[position]), unit, position }
    }

    pub fn state(&self) -> (&Unit, &Kernel) {
        (&self.unit, &self.unit.kernels[self.position])
    }

    /// Further edits are made in the first IR, which an edit of the front end's replaces.
    pub fn can_be_added_to(&self) -> bool {
        self.edits.iter().all(|edit| front_end_options(edit).is_none())
    }

    /// The one edit that is worth showing although it adds scratch.
    pub fn trades_scratch_for_waves(&self, before: &Rank) -> bool {
        self.edits == [KEEP_OUT_OF_LDS] && before.is_clear() && self.rank.has_more_waves_than(before)
    }
}

/// Best first. Of two that give the same, the one with fewer edits stays.
pub fn unbeaten(mut trials: Vec<Trial>, before: &Rank) -> Vec<Trial> {
    trials.retain(|trial| trial.rank.helps(before) || trial.trades_scratch_for_waves(before));
    trials.sort_by_key(|trial| (trial.rank, trial.edits.len()));
    let mut kept: Vec<Trial> = Vec::new();
    for trial in trials {
        if !kept.iter().any(|other| other.rank.is_no_worse_than(&trial.rank)) {
            kept.push(trial);
        }
    }
    kept
}
