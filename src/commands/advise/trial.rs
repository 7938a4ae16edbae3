//! Variants that were compiled, and which of them are worth listing.

use std::mem::discriminant;
use std::sync::Arc;

use serde::Serialize;

use super::candidates::KEEP_OUT_OF_LDS;
use super::rank::Rank;
use super::source::Variation;
use super::variants::Variant;
use crate::analysis::explain::edit::Edit;
use crate::analysis::{Kernel, Unit};

/// Where a change was made in order to try it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum TriedOn {
    /// In a copy of the source, which the user's own command then compiled.
    Source,
    /// In the IR. The same edit of the source can come out a little differently.
    Ir,
}

/// What came of some edits.
pub struct Trial {
    pub variant: Variant,
    pub rank: Rank,
    pub unit: Arc<Unit>,
    position: usize,
}

impl Trial {
    /// For edits that the caller compiled from source. `position` is the kernel's place in `unit`.
    pub fn new(edits: Vec<Edit>, unit: Unit, position: usize) -> Self {
        let variant = Variant {
            edits,
            tried_on: TriedOn::Source,
            variation: Variation::default(),
            remarks: Vec::new(),
        };
        Self::of_variant(variant, unit.into(), position)
    }

    pub fn of_variant(variant: Variant, unit: Arc<Unit>, position: usize) -> Self {
        Self { variant, rank: Rank::of(&unit, &unit.kernels[position]), unit, position }
    }

    pub fn state(&self) -> (&Unit, &Kernel) {
        (&self.unit, &self.unit.kernels[self.position])
    }

    /// Its edits and those of `other`, unless two of them set the same thing.
    pub fn joined_with(&self, other: &[Edit]) -> Option<Vec<Edit>> {
        let own = &self.variant.edits;
        let is_free = !own.iter().any(|edit| other.iter().any(|other| edit.is_rival_of(other)));
        is_free.then(|| [own, other].concat())
    }

    fn has_kind_of(&self, edit: &Edit) -> bool {
        self.variant.edits.iter().any(|own| discriminant(own) == discriminant(edit))
    }

    /// An edit whose price no figure shows, such as the loss of assertions, hides no other way to be rid of all trouble.
    pub fn beats(&self, other: &Self) -> bool {
        let is_comparable =
            self.variant.edits.iter().all(|edit| edit.is_launch_setting() || other.has_kind_of(edit));
        self.rank.is_no_worse_than(&other.rank) && (is_comparable || !other.rank.is_clear())
    }

    /// The one edit that is worth showing although it adds scratch.
    fn trades_scratch_for_waves(&self, before: &Rank) -> bool {
        self.variant.edits == [KEEP_OUT_OF_LDS] && before.is_clear() && self.rank.has_more_waves_than(before)
    }
}

/// Best first. Of two that give the same, that is the one with fewer edits, or else with no option for the whole file.
pub fn helping(mut trials: Vec<Trial>, before: &Rank) -> Vec<Trial> {
    trials.retain(|trial| trial.rank.helps(before) || trial.trades_scratch_for_waves(before));
    trials.sort_by_key(|trial| {
        let Variation { patch, arguments } = &trial.variant.variation;
        (trial.rank, trial.variant.edits.len(), !arguments.is_empty(), patch.places())
    });
    trials
}

/// For variants that reach only their own kernel.
pub fn unbeaten(trials: Vec<Trial>, before: &Rank) -> Vec<Trial> {
    let mut kept: Vec<Trial> = Vec::new();
    for trial in helping(trials, before) {
        if !kept.iter().any(|other| other.beats(&trial)) {
            kept.push(trial);
        }
    }
    kept
}
