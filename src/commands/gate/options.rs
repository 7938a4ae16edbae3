//! The options of `gate`: what is gated, and how strictly.

use std::collections::{BTreeMap, BTreeSet};

use merge::Merge;
use serde::{Deserialize, Deserializer};

use crate::analysis::{Budget, Criteria, Metric};
use crate::support::problem::Problem;
use crate::support::quantity::Tolerance;

/// The options of `gate`, and the `[gate]` section of the settings file, over which they win.
#[derive(Debug, Clone, Default, clap::Args, Deserialize, Merge)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[merge(strategy = merge::vec::prepend)]
pub struct GateOptions {
    /// Accept the present state: write it to the baseline
    #[arg(long)]
    #[serde(skip)]
    #[merge(skip)]
    pub update: bool,
    /// Also fail until improvements are recorded with --update
    #[arg(long)]
    #[merge(strategy = merge::bool::overwrite_false)]
    pub ratchet: bool,
    /// Fail on a new kernel that has scratch, until --update accepts it [default: true]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    #[merge(strategy = merge::option::overwrite_none)]
    pub deny_new_scratch: Option<bool>,
    /// A change to let pass, as 64, 1KiB or 10%: in scratch, or as lds=10% in another metric (repeatable)
    #[arg(long = "tolerance", value_name = "[METRIC=]AMOUNT", value_parser = metric_and_tolerance)]
    #[serde(deserialize_with = "table_of_tolerances")]
    tolerances: Vec<(Metric, Tolerance)>,
    /// The settings file's short form for scratch.
    #[arg(skip)]
    #[serde(rename = "tolerance")]
    #[merge(strategy = merge::option::overwrite_none)]
    scratch_tolerance: Option<Tolerance>,
    /// Also gate lds, vgprs, agprs, sgprs, occupancy, sgpr-spills, or any growth in vgpr-spills (repeatable)
    #[arg(long, value_name = "METRIC", value_delimiter = ',')]
    pub(super) also: Vec<Metric>,
    /// Do not gate this metric, such as scratch, dynamic-stack or vgpr-spills (repeatable)
    #[arg(long, value_name = "METRIC", value_delimiter = ',')]
    ignore: Vec<Metric>,
    /// List every change in a table, not only the first of each kind
    #[arg(long)]
    #[serde(skip)]
    #[merge(skip)]
    pub all: bool,
}

fn metric_and_tolerance(text: &str) -> Result<(Metric, Tolerance), Problem> {
    let (metric, amount) = text.split_once('=').unwrap_or((Metric::Scratch.name(), text));
    Ok((metric.parse()?, amount.parse()?))
}

fn table_of_tolerances<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<(Metric, Tolerance)>, D::Error> {
    BTreeMap::deserialize(input).map(Vec::from_iter)
}

/// Whether a metric is gated without being asked for.
pub fn is_usual(metric: Metric) -> bool {
    [Metric::DynamicStack, Metric::Scratch, Metric::Needed, Metric::VgprSpills].contains(&metric)
}

/// Metrics are named as on the command line.
impl GateOptions {
    /// Whether to accept the present state, by writing it to the baseline's file.
    #[must_use]
    pub fn update(self, update: bool) -> Self {
        Self { update, ..self }
    }

    /// Whether to fail until improvements are recorded.
    #[must_use]
    pub fn ratchet(self, ratchet: bool) -> Self {
        Self { ratchet, ..self }
    }

    /// Whether to fail on a new kernel that has scratch. The default is to fail.
    #[must_use]
    pub fn deny_new_scratch(self, is_on: bool) -> Self {
        Self { deny_new_scratch: Some(is_on), ..self }
    }

    /// A change in `metric` to let pass, as `64`, `1KiB` or `10%`.
    pub fn tolerance(mut self, metric: &str, amount: &str) -> Result<Self, Problem> {
        self.tolerances.push((metric.parse()?, amount.parse()?));
        Ok(self)
    }

    /// Gates this metric beside the usual ones.
    pub fn also(mut self, metric: &str) -> Result<Self, Problem> {
        self.also.push(metric.parse()?);
        Ok(self)
    }

    /// Does not gate this metric.
    pub fn ignore(mut self, metric: &str) -> Result<Self, Problem> {
        self.ignore.push(metric.parse()?);
        Ok(self)
    }

    pub(crate) fn asking_for(also: Vec<Metric>) -> Self {
        Self { also, ..Self::default() }
    }

    /// These options laid over the settings file's. A metric that is asked for here is gated even if the file ignores it.
    pub(super) fn over(mut self, file: &Self) -> Result<Self, Problem> {
        let mut file = file.clone();
        file.ignore.retain(|&metric| !self.asks_for(metric));
        self.merge(file);
        if self.own_tolerance(Metric::DynamicStack).is_some() {
            let cause =
                "dynamic-stack takes no tolerance, since only its arrival is gated; it can be ignored";
            return Err(Problem::setting(cause));
        }
        Ok(self)
    }

    /// The last one wins.
    fn own_tolerance(&self, metric: Metric) -> Option<Tolerance> {
        self.tolerances.iter().rfind(|(named, _)| *named == metric).map(|&(_, tolerance)| tolerance)
    }

    /// A tolerance for a metric asks for it too.
    pub(super) fn asks_for(&self, metric: Metric) -> bool {
        self.also.contains(&metric) || self.own_tolerance(metric).is_some()
    }

    /// The metrics to gate. The needed stack is the scratch that the compiler did not count, so it is ignored with scratch.
    pub(super) fn gated(&self) -> BTreeSet<Metric> {
        let is_gated = |&metric: &Metric| {
            let follows_scratch = metric == Metric::Needed && self.ignore.contains(&Metric::Scratch);
            !self.ignore.contains(&metric)
                && (self.asks_for(metric) || (is_usual(metric) && !follows_scratch))
        };
        Metric::LIMITED.iter().copied().filter(is_gated).collect()
    }

    /// What a kernel of IR must be compiled for.
    pub(crate) fn criteria(&self, budgets: &[Budget]) -> Criteria {
        let mut metrics = self.gated();
        // If it is asked for, the count also holds the spills to AGPRs, which only allocating registers shows.
        if metrics.contains(&Metric::VgprSpills) && self.asks_for(Metric::VgprSpills) {
            metrics.insert(Metric::Vgprs);
        }
        Criteria { budgets: budgets.to_vec(), metrics }
    }

    /// The metrics that a baseline is to name. One that is ignored today may be gated again.
    pub(super) fn beyond_the_usual(&self) -> BTreeSet<Metric> {
        Metric::LIMITED.iter().copied().filter(|&metric| !is_usual(metric) && self.asks_for(metric)).collect()
    }

    pub(super) fn tolerance_of(&self, metric: Metric) -> Tolerance {
        match (self.own_tolerance(metric), metric) {
            (Some(own), _) => own,
            (None, Metric::Needed) => self.tolerance_of(Metric::Scratch),
            (None, Metric::Scratch) => self.scratch_tolerance.unwrap_or(Tolerance::NONE),
            (None, _) => Tolerance::NONE,
        }
    }
}
