//! The user's own limits, by kernel. `lint` and `gate` both hold kernels to them.

use serde::Deserialize;

use super::Filter;
use crate::quantity::Bytes;
use crate::symbol::NameGlob;
use crate::target::Target;

/// One `[[budget]]` of the configuration. With no `kernel` or `target` it covers all.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Budget {
    kernel: Option<NameGlob>,
    target: Option<Target>,
    scratch: Option<Bytes>,
    lds: Option<Bytes>,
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
        self.scratch.is_none() && self.lds.is_none()
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Limits {
    pub scratch_bytes: Option<u64>,
    pub lds_bytes: Option<u64>,
}

impl Limits {
    /// For each figure, the last budget that covers the kernel and sets it.
    pub fn of(budgets: &[Budget], kernel: &str, target: &Target) -> Self {
        budgets.iter().filter(|budget| budget.covers(kernel, target)).fold(
            Self::default(),
            |limits, budget| Self {
                scratch_bytes: budget.scratch.map(|size| size.0).or(limits.scratch_bytes),
                lds_bytes: budget.lds.map(|size| size.0).or(limits.lds_bytes),
            },
        )
    }
}
