//! Findings about kernels, each with a cause and a remedy.

mod checks;
mod context;
mod draft;
mod finding;
mod rule;
pub(super) mod run;
mod settings;

use context::Context;
pub use finding::{Finding, Level};
use rayon::prelude::*;
pub use rule::{RULES, Rule};
pub use settings::{RuleName, Setting, Settings};

use crate::analysis::{Budget, Options, Report, Unit};

/// Runs every lint that is not turned off. The findings are in input order, then by rule.
pub fn check(report: &Report, options: &Options, settings: &Settings, budgets: &[Budget]) -> Vec<Finding> {
    report
        .units
        .par_iter()
        .flat_map_iter(|unit| check_unit(unit, RULES.iter(), options, settings, budgets))
        .collect()
}

pub fn check_unit(
    unit: &Unit,
    rules: impl Iterator<Item = &'static Rule>,
    options: &Options,
    settings: &Settings,
    budgets: &[Budget],
) -> Vec<Finding> {
    let context = Context::new(unit, options, budgets);
    let mut findings = Vec::new();
    for rule in rules.filter(|rule| !settings.is_off_everywhere(rule)) {
        for (name, draft) in (rule.check)(&context) {
            if let Some(level) = settings.level(rule, name, draft.doubt.is_some()) {
                findings.push(draft.finish(rule.name, level, name, unit));
            }
        }
    }
    findings
}
