//! The options of single commands. They win over the configuration.

use super::analyzer::parse;
use crate::commands::lint::{Level, Setting};
use crate::commands::{GateRequest, LintRequest};
use crate::support::problem::Problem;

/// The options of [`Analyzer::lint`](super::Analyzer::lint).
#[derive(Debug, Clone, Default)]
pub struct LintOptions(pub(super) LintRequest);

impl LintOptions {
    /// Whether a warning fails too.
    #[must_use]
    pub fn deny_warnings(mut self, is_on: bool) -> Self {
        self.0.deny_warnings = is_on;
        self
    }

    /// Sets a lint's level, or with `None` turns it off.
    pub fn level(mut self, lint: &str, level: Option<Level>) -> Result<Self, Problem> {
        self.0.levels.push((parse("level", lint)?, Setting(level)));
        Ok(self)
    }
}

/// The options of [`Analyzer::gate`](super::Analyzer::gate). Metrics are named as on the command line.
#[derive(Debug, Clone, Default)]
pub struct GateOptions(pub(super) GateRequest);

impl GateOptions {
    /// Whether to accept the present state, by writing it to the baseline's file.
    #[must_use]
    pub fn update(mut self, is_on: bool) -> Self {
        self.0.update = is_on;
        self
    }

    /// Whether to fail until improvements are recorded.
    #[must_use]
    pub fn ratchet(mut self, is_on: bool) -> Self {
        self.0.ratchet = is_on;
        self
    }

    /// Whether to fail on a new kernel that has scratch.
    #[must_use]
    pub fn deny_new_scratch(mut self, is_on: bool) -> Self {
        self.0.deny_new_scratch = Some(is_on);
        self
    }

    /// A change in `metric` to let pass, as `64`, `1KiB` or `10%`.
    pub fn tolerance(mut self, metric: &str, amount: &str) -> Result<Self, Problem> {
        self.0.tolerances.push((parse("tolerance", metric)?, parse("tolerance", amount)?));
        Ok(self)
    }

    /// Gates this metric beside the usual ones.
    pub fn also(mut self, metric: &str) -> Result<Self, Problem> {
        self.0.also.push(parse("also", metric)?);
        Ok(self)
    }

    /// Does not gate this metric.
    pub fn ignore(mut self, metric: &str) -> Result<Self, Problem> {
        self.0.ignore.push(parse("ignore", metric)?);
        Ok(self)
    }
}
