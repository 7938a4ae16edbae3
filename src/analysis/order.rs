//! The orders in which kernels can be listed.

use std::cmp::Reverse;
use std::str::FromStr;

use super::{Kernel, Metric};
use crate::support::phrase::unknown;
use crate::support::problem::Problem;

/// Each puts the kernel first that deserves most attention.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Worst,
    Name,
    By(Metric),
}

impl Order {
    pub(super) fn sort<T>(self, rows: &mut [(T, &Kernel)]) {
        match self {
            Self::Worst => {
                rows.sort_by_cached_key(|(_, kernel)| {
                    Reverse((kernel.traced_weight(), !kernel.is_stub, kernel.severity()))
                });
            }
            Self::Name => rows.sort_by_cached_key(|(_, kernel)| kernel.label()),
            Self::By(metric) => {
                let rank = |kernel: &Kernel| (!kernel.is_stub, badness(metric, kernel), kernel.severity());
                rows.sort_by_cached_key(|(_, kernel)| Reverse(rank(kernel)));
            }
        }
    }
}

fn badness(metric: Metric, kernel: &Kernel) -> Option<u64> {
    let amount = metric.amount(kernel)?;
    Some(if metric.is_worse(1, 0) { amount } else { u64::MAX - amount })
}

impl FromStr for Order {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        match text.trim().to_lowercase().as_str() {
            "worst" => Ok(Self::Worst),
            "name" => Ok(Self::Name),
            _ => text.parse().map(Self::By).map_err(|_| {
                let metrics = Metric::LIMITED.iter().map(|metric| metric.name());
                let keys = Vec::from_iter(["worst", "name"].into_iter().chain(metrics));
                Problem::setting(unknown("key", text, &keys))
            }),
        }
    }
}
