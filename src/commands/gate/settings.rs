//! What is gated, and how strictly: the `[gate]` section of the configuration.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::Metric;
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
    /// Fail on a new kernel that has scratch.
    pub deny_new_scratch: bool,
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

    /// The metrics to gate.
    pub fn gated(&self) -> BTreeSet<Metric> {
        let asked = |metric: &Metric| metric.is_default() || self.asks_for(*metric);
        Metric::ALL.into_iter().filter(|metric| asked(metric) && !self.ignore.contains(metric)).collect()
    }

    /// The metrics to write to a baseline. One that is ignored today may be gated again.
    pub fn recorded(&self) -> BTreeSet<Metric> {
        Self { ignore: Vec::new(), ..self.clone() }.gated()
    }

    pub fn tolerance_of(&self, metric: Metric) -> Tolerance {
        let general = self.tolerance.filter(|_| metric == Metric::Scratch);
        self.tolerances.get(&metric).copied().or(general).unwrap_or(Tolerance::NONE)
    }

    /// Refuses a tolerance that would have no effect.
    pub fn check(&self) -> Result<(), String> {
        if self.tolerances.contains_key(&Metric::DynamicStack) {
            return Err(
                "dynamic-stack takes no tolerance, since only its arrival is gated; it can be ignored".into(),
            );
        }
        Ok(())
    }
}
