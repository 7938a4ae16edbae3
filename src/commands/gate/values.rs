//! What the gate knows of one kernel, whether from a build or from a baseline.

use std::collections::BTreeSet;

use super::baseline::LATEST_VERSION;
use super::broken::Failures;
use crate::analysis::{Kernel, Metric};
use crate::needed::Bound;
use crate::program::SizeRange;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Values {
    pub stored: Stored,
    /// The AGPRs' part of the stored count of VGPRs.
    pub agpr_share: u32,
    /// The spills that the stored count leaves out.
    pub callee_spills: u32,
    pub needed_bound: Bound,
    pub failures: Failures,
    /// As [`Kernel::hidden_frames`].
    pub hidden_frames: Option<u32>,
    /// The version of the baseline that first held these figures. Before 3, the five fields above were not recorded.
    pub version: u32,
}

/// The figures that every version of the baseline can hold, with the meaning that its keys give them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Stored {
    pub stack: Stack,
    /// By metric; `None` where it is not known or not kept.
    amounts: [Option<u32>; Metric::LIMITED.len()],
    pub scratch: u64,
    pub is_estimate: bool,
    /// Of an estimate that can be more than a little off.
    pub wide_range: Option<SizeRange>,
}

/// What is known of a kernel's dynamic stack.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stack {
    No,
    Unrecorded,
    /// Not recorded, but scratch is enabled with a size of 0, which only a dynamic stack brings about.
    Implied,
    Yes,
}

/// The metrics that are plain counts. Scratch and the dynamic stack have fields of their own.
pub(super) fn counts() -> impl Iterator<Item = Metric> {
    Metric::LIMITED.iter().copied().filter(|metric| ![Metric::Scratch, Metric::DynamicStack].contains(metric))
}

impl Stored {
    pub fn get(&self, metric: Metric) -> Option<u32> {
        self.amounts[metric as usize]
    }

    pub fn set(&mut self, metric: Metric, amount: Option<u32>) {
        self.amounts[metric as usize] = amount;
    }
}

impl Values {
    pub fn new(scratch: u64, is_estimate: bool, stack: Stack, version: u32) -> Self {
        let amounts = [None; Metric::LIMITED.len()];
        Self {
            stored: Stored { stack, amounts, scratch, is_estimate, wide_range: None },
            agpr_share: 0,
            callee_spills: 0,
            needed_bound: Bound::Exact,
            failures: Failures::default(),
            hidden_frames: None,
            version,
        }
    }

    pub fn of(kernel: &Kernel, may_have_agprs: bool, kept: &BTreeSet<Metric>) -> Self {
        let figures = &kernel.reported;
        let stack = match figures.dynamic_stack {
            Some(true) => Stack::Yes,
            Some(false) => Stack::No,
            None if figures.private_segment_enabled && figures.scratch_bytes == 0 => Stack::Implied,
            None => Stack::Unrecorded,
        };
        let is_estimate =
            !figures.scratch_exact && figures.scratch_range != SizeRange::exactly(figures.scratch_bytes);
        let mut values = Self::new(figures.scratch_bytes, is_estimate, stack, LATEST_VERSION);
        if !SizeRange::close_to(figures.scratch_bytes).covers(figures.scratch_range) {
            values.stored.wide_range = Some(figures.scratch_range);
        }
        for metric in counts().filter(|metric| kept.contains(metric)) {
            let amount = match metric {
                Metric::Vgprs => Metric::VgprsWithAgprs.amount(kernel),
                Metric::VgprSpills => Metric::OwnSpills.amount(kernel),
                // Compilers leave the count out where the processor has none.
                Metric::Agprs if !may_have_agprs => figures.vgprs.and(Some(0)),
                _ => metric.amount(kernel),
            };
            values.stored.set(metric, amount.map(|amount| u32::try_from(amount).unwrap_or(u32::MAX)));
        }
        if let Some((all, alone)) = values.stored.get(Metric::Vgprs).zip(figures.arch_vgprs) {
            values.agpr_share = all.saturating_sub(alone);
        }
        values.callee_spills = kernel.callee_vgpr_spills.unwrap_or(0);
        values.needed_bound = kernel.needed.bound;
        values.hidden_frames = kernel.hidden_frames;
        values
    }

    /// One of [`counts`], as every table shows it.
    pub fn get(&self, metric: Metric) -> Option<u32> {
        let stored = self.stored.get(metric)?;
        Some(match metric {
            Metric::Vgprs => stored.saturating_sub(self.agpr_share),
            Metric::VgprSpills => stored.saturating_add(self.callee_spills),
            _ => stored,
        })
    }

    /// Whether the record tells VGPRs from AGPRs, and has the needed stack, its callees' spills and its failures.
    pub fn is_detailed(&self) -> bool {
        self.version >= 3
    }

    /// Whether scratchlint has corrected how it counts `metric` since these figures were recorded.
    pub fn predates_correction_of(&self, metric: Metric) -> bool {
        match metric {
            Metric::Lds => self.version < 2,
            Metric::Occupancy => self.version < 3,
            _ => false,
        }
    }
}
