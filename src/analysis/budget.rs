//! The user's own limits, by kernel. `lint` and `gate` both hold kernels to them.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::{Filter, Kernel, Metric};
use crate::names::NameGlob;
use crate::needed::Bound;
use crate::support::phrase::unknown;
use crate::support::problem::Problem;
use crate::support::quantity::Bytes;
use crate::support::serde_from_str::read_as_typed;
use crate::target::Target;

/// One `[[budget]]` of the configuration. With no `kernel` or `target` it covers all.
#[derive(Debug, Clone, Default)]
pub struct Budget {
    kernel: Option<NameGlob>,
    target: Option<Target>,
    limits: Limits,
}

impl Budget {
    pub fn kernel(&self) -> Option<&NameGlob> {
        self.kernel.as_ref()
    }

    pub fn covers(&self, kernel: &str, target: &Target) -> bool {
        self.target.as_ref().is_none_or(|wanted| wanted.runs(target))
            && self.kernel.as_ref().is_none_or(|glob| glob.matches(kernel))
    }

    /// False if it is for a target that `filter` leaves out.
    pub fn is_within(&self, filter: &Filter) -> bool {
        let is_wanted = |own: &Target| filter.targets.iter().any(|wanted| wanted.agrees_with(own));
        filter.targets.is_empty() || self.target.as_ref().is_none_or(is_wanted)
    }
}

/// The worst that each figure may be.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Limits(BTreeMap<Metric, u64>);

/// A figure that is on the wrong side of its limit.
pub struct Excess {
    pub metric: Metric,
    pub amount: u64,
    pub limit: u64,
    /// The rest of a sentence about the kernel.
    pub message: String,
}

impl Limits {
    /// For each figure, the last budget that covers the kernel and sets it.
    pub fn of(budgets: &[Budget], kernel: &str, target: &Target) -> Self {
        let covering = budgets.iter().filter(|budget| budget.covers(kernel, target));
        Self(covering.flat_map(|budget| budget.limits.0.clone()).collect())
    }

    pub fn get(&self, metric: Metric) -> Option<u64> {
        self.0.get(&metric).copied()
    }

    pub fn exceeded_by(&self, kernel: &Kernel) -> Vec<Excess> {
        let excess = |(&metric, &limit): (&Metric, &u64)| {
            let amount = metric.amount(kernel).filter(|&amount| metric.is_worse(amount, limit))?;
            let side = if amount > limit { "over" } else { "under" };
            let message = format!("has {}, {side} its budget of {limit}", in_words(metric, amount));
            Some(Excess { metric, amount, limit, message })
        };
        self.0.iter().filter_map(excess).collect()
    }

    /// A limited figure of which it is not known whether the kernel keeps to it.
    pub fn unchecked_for(&self, kernel: &Kernel) -> Option<Metric> {
        self.0.keys().copied().find(|&metric| match metric {
            Metric::Needed => {
                kernel.needed.bound == Bound::AtLeast && Some(kernel.needed.bytes) <= self.get(metric)
            }
            // Compilers leave the count out where the processor has no AGPRs.
            Metric::Agprs => Metric::Vgprs.amount(kernel).is_none(),
            _ => metric.amount(kernel).is_none(),
        })
    }
}

fn in_words(metric: Metric, amount: u64) -> String {
    match metric.figure().unit {
        _ if metric == Metric::Occupancy => format!("{amount} waves per SIMD"),
        "" => format!("{amount} {metric}"),
        unit => format!("{amount}{unit} of {metric}"),
    }
}

/// A key of a `[[budget]]`.
enum Key {
    Kernel,
    Target,
    Limit(Metric),
}

impl FromStr for Key {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let amounts = Metric::LIMITED.iter().copied().filter(|&metric| metric != Metric::DynamicStack);
        match (text, amounts.clone().find(|metric| metric.name() == text)) {
            ("kernel", _) => Ok(Self::Kernel),
            ("target", _) => Ok(Self::Target),
            (_, Some(metric)) => Ok(Self::Limit(metric)),
            (_, None) => {
                let keys = Vec::from_iter(["kernel", "target"].into_iter().chain(amounts.map(Metric::name)));
                Err(Problem::setting(unknown("setting", text, &keys)))
            }
        }
    }
}

read_as_typed!(Key);

// By hand, since `#[serde(flatten)]` would lose the line of a mistake.
impl<'de> Deserialize<'de> for Budget {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Budget {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a table of limits")
    }

    fn visit_map<Map: MapAccess<'de>>(mut self, mut entries: Map) -> Result<Self, Map::Error> {
        while let Some(key) = entries.next_key()? {
            match key {
                Key::Kernel => self.kernel = Some(entries.next_value()?),
                Key::Target => self.target = Some(entries.next_value()?),
                Key::Limit(metric) => _ = self.limits.0.insert(metric, entries.next_value::<Bytes>()?.0),
            }
        }
        if self.limits.0.is_empty() {
            return Err(Error::custom(
                "this [[budget]] limits nothing; set `scratch`, `lds`, `vgprs` or another figure",
            ));
        }
        Ok(self)
    }
}
