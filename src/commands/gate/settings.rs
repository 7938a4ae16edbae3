//! What is gated, and how strictly: the `[gate]` section of the configuration.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use crate::analysis::Metric;
use crate::support::problem::Problem;
use crate::support::quantity::Tolerance;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    /// For scratch.
    pub tolerance: Option<Tolerance>,
    /// For any metric; wins over `tolerance`.
    pub tolerances: BTreeMap<Metric, Tolerance>,
    /// Gated beside the defaults.
    pub also: Vec<Metric>,
    pub ignore: Vec<Metric>,
    /// Fail until improvements are recorded.
    pub ratchet: bool,
    /// Whether a new kernel is held against zero scratch. Unset, it is.
    pub deny_new_scratch: Option<bool>,
}

/// Whether a metric is gated without being asked for.
pub fn is_usual(metric: Metric) -> bool {
    [Metric::DynamicStack, Metric::Scratch, Metric::Needed, Metric::VgprSpills].contains(&metric)
}

impl Settings {
    /// Gates `metric` whatever was set before.
    pub fn include(&mut self, metric: Metric) {
        self.ignore.retain(|&ignored| ignored != metric);
        self.also.push(metric);
    }

    /// A tolerance for a metric asks for it too.
    pub fn asks_for(&self, metric: Metric) -> bool {
        self.also.contains(&metric) || self.tolerances.contains_key(&metric)
    }

    /// The metrics to gate. The needed stack is the scratch that the compiler did not count, so it is ignored with scratch.
    pub fn gated(&self) -> BTreeSet<Metric> {
        let is_gated = |&metric: &Metric| {
            let follows_scratch = metric == Metric::Needed && self.ignore.contains(&Metric::Scratch);
            !self.ignore.contains(&metric)
                && (self.asks_for(metric) || (is_usual(metric) && !follows_scratch))
        };
        Metric::LIMITED.iter().copied().filter(is_gated).collect()
    }

    /// The metrics that a baseline is to name. One that is ignored today may be gated again.
    pub fn beyond_the_usual(&self) -> BTreeSet<Metric> {
        Metric::LIMITED.iter().copied().filter(|&metric| !is_usual(metric) && self.asks_for(metric)).collect()
    }

    pub fn tolerance_of(&self, metric: Metric) -> Tolerance {
        match (self.tolerances.get(&metric), metric) {
            (Some(&own), _) => own,
            (None, Metric::Needed) => self.tolerance_of(Metric::Scratch),
            (None, Metric::Scratch) => self.tolerance.unwrap_or(Tolerance::NONE),
            (None, _) => Tolerance::NONE,
        }
    }

    /// Refuses a tolerance that would have no effect.
    pub fn check(&self) -> Result<(), Problem> {
        if self.tolerances.contains_key(&Metric::DynamicStack) {
            return Err(Problem::setting(
                "dynamic-stack takes no tolerance, since only its arrival is gated; it can be ignored",
            ));
        }
        Ok(())
    }
}
