//! Findings about kernels, each with a cause and a remedy.

mod checks;
mod context;
pub mod document;
mod draft;
mod finding;
mod levels;
mod options;
mod rule;
mod run;

use std::cmp::Reverse;

use context::Context;
pub use finding::{Finding, Level};
pub use levels::RuleName;
pub use options::LintOptions;
use rayon::prelude::*;
pub use rule::{RULES, Rule};
pub use run::{Linted, run};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{Budget, Options, Report, Unit};

/// Runs every lint that is not turned off. The findings are by their time in a trace, or in input order; then by rule.
pub fn check(report: &Report, options: &Options, settings: &LintOptions, budgets: &[Budget]) -> Vec<Finding> {
    let mut findings: Vec<Finding> = report
        .units
        .par_iter()
        .flat_map_iter(|unit| check_unit(unit, RULES.iter(), options, settings, budgets))
        .collect();
    if report.is_traced() {
        let weights: FxHashMap<_, _> =
            report.kernels().map(|(_, kernel)| (&kernel.name, kernel.traced_weight())).collect();
        for finding in &mut findings {
            finding.traced_weight = weights.get(&finding.name).copied().unwrap_or_default();
        }
        findings.sort_by_key(|finding| Reverse(finding.traced_weight));
    }
    findings
}

pub fn check_unit(
    unit: &Unit,
    rules: impl Iterator<Item = &'static Rule>,
    options: &Options,
    settings: &LintOptions,
    budgets: &[Budget],
) -> Vec<Finding> {
    let context = Context::new(unit, options, budgets);
    let mut findings = Vec::new();
    for rule in rules.filter(|rule| !settings.is_off_everywhere(rule)) {
        for (name, draft) in (rule.check)(&context) {
            if let Some(level) = settings.level_of(rule, name, draft.doubt.is_some()) {
                findings.push(draft.finish(rule.name, level, name, unit));
            }
        }
    }
    findings
}

/// How many kernels may need more stack than they get, beside those that are known to.
pub fn not_shown_to_fit(findings: &[Finding], report: &Report) -> usize {
    let overflows =
        findings.iter().filter(|finding| finding.rule == "stack-overflow" && finding.level == Level::Error);
    let failed: FxHashSet<_> = overflows.map(|finding| (&finding.source, &finding.name)).collect();
    let open = report.kernels().filter(|(_, kernel)| !kernel.is_shown_to_fit);
    open.filter(|(unit, kernel)| !failed.contains(&(&unit.source, &kernel.name))).count()
}
