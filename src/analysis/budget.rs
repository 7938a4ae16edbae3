//! The user's own limits, by kernel. `lint` and `gate` both hold kernels to them.

use serde::Deserialize;

use super::{Filter, Kernel};
use crate::names::NameGlob;
use crate::support::quantity::Bytes;
use crate::target::Target;

/// One `[[budget]]` of the configuration. With no `kernel` or `target` it covers all.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Budget {
    kernel: Option<NameGlob>,
    target: Option<Target>,
    scratch: Option<Bytes>,
    lds: Option<Bytes>,
    vgprs: Option<u32>,
    agprs: Option<u32>,
    sgprs: Option<u32>,
    vgpr_spills: Option<u32>,
    sgpr_spills: Option<u32>,
    /// The least, where the others are the most.
    occupancy: Option<u32>,
}

impl Budget {
    pub fn covers(&self, kernel: &str, target: &Target) -> bool {
        self.target.as_ref().is_none_or(|wanted| wanted.selects(target))
            && self.kernel.as_ref().is_none_or(|glob| glob.matches(kernel))
    }

    /// False if it is for a target that `filter` leaves out.
    pub fn is_within(&self, filter: &Filter) -> bool {
        let is_wanted = |own: &Target| filter.targets.iter().any(|wanted| wanted.agrees_with(own));
        filter.targets.is_empty() || self.target.as_ref().is_none_or(is_wanted)
    }

    pub fn limits_nothing(&self) -> bool {
        self.scratch.is_none() && self.lds.is_none() && !self.limits_registers()
    }

    /// Whether it limits what only a real back end tells.
    pub fn limits_registers(&self) -> bool {
        self.counts().iter().any(Option::is_some)
    }

    fn counts(&self) -> [Option<u32>; Count::ALL.len()] {
        [self.vgprs, self.agprs, self.sgprs, self.vgpr_spills, self.sgpr_spills, self.occupancy]
    }
}

/// What follows from register allocation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Count {
    Vgprs,
    Agprs,
    Sgprs,
    VgprSpills,
    SgprSpills,
    Occupancy,
}

impl Count {
    const ALL: [Self; 6] =
        [Self::Vgprs, Self::Agprs, Self::Sgprs, Self::VgprSpills, Self::SgprSpills, Self::Occupancy];
}

/// A count that is on the wrong side of its limit.
pub struct Excess {
    pub count: Count,
    pub amount: u32,
    pub limit: u32,
    /// The rest of a sentence about the kernel.
    pub message: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Limits {
    pub scratch_bytes: Option<u64>,
    pub lds_bytes: Option<u64>,
    counts: [Option<u32>; Count::ALL.len()],
}

impl Limits {
    /// For each figure, the last budget that covers the kernel and sets it.
    pub fn of(budgets: &[Budget], kernel: &str, target: &Target) -> Self {
        let mut limits = Self::default();
        for budget in budgets.iter().filter(|budget| budget.covers(kernel, target)) {
            limits.scratch_bytes = budget.scratch.map(|size| size.0).or(limits.scratch_bytes);
            limits.lds_bytes = budget.lds.map(|size| size.0).or(limits.lds_bytes);
            for (limit, stated) in limits.counts.iter_mut().zip(budget.counts()) {
                *limit = stated.or(*limit);
            }
        }
        limits
    }

    pub fn exceeded_counts(&self, kernel: &Kernel) -> Vec<Excess> {
        let figures = &kernel.reported;
        let mut found = Vec::new();
        for (count, limit) in Count::ALL.into_iter().zip(self.counts) {
            let (amount, noun) = match count {
                Count::Vgprs => (figures.vgprs, ""),
                Count::Agprs => (figures.agprs, "AGPRs"),
                Count::Sgprs => (figures.sgprs, "SGPRs"),
                Count::VgprSpills => (figures.vgpr_spills, "VGPR spills"),
                Count::SgprSpills => (figures.sgpr_spills, "SGPR spills"),
                Count::Occupancy => (kernel.occupancy, "waves per SIMD"),
            };
            let Some((amount, limit)) = amount.zip(limit) else { continue };
            let message = match count {
                Count::Occupancy if amount < limit => {
                    format!("has {amount} {noun}, under its budget of {limit}")
                }
                Count::Occupancy => continue,
                _ if amount <= limit => continue,
                Count::Vgprs => format!("has {}, over its budget of {limit}", figures.vector_registers()),
                _ => format!("has {amount} {noun}, over its budget of {limit}"),
            };
            found.push(Excess { count, amount, limit, message });
        }
        found
    }
}
