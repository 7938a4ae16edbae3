//! The job of `lint`.

use crate::analysis::{Detail, Inputs, Options, Report, idle};
use crate::commands::lint::{self, Finding, Level, RuleName, Setting};
use crate::commands::{Outcome, Setup, Stop, gaps};
use crate::support::problem::Problem;

/// What wins over the configuration's `[lint]`.
#[derive(Debug, Clone, Default)]
pub struct LintRequest {
    pub deny_warnings: bool,
    /// A later one wins.
    pub levels: Vec<(RuleName, Setting)>,
}

pub struct Linted {
    pub report: Report,
    pub options: Options,
    pub findings: Vec<Finding>,
    /// The lowest level that fails.
    pub failing: Level,
}

impl Outcome for Linted {
    fn problems(&self) -> &[Problem] {
        &self.report.problems
    }

    fn fails(&self) -> bool {
        self.findings.iter().any(|finding| finding.level >= self.failing)
    }
}

pub fn lint(setup: &Setup, inputs: &Inputs<'_>, request: &LintRequest) -> Result<Linted, Stop> {
    let options = setup.options(inputs, Detail::Source)?;
    let budgets = &setup.config.budget;
    let mut settings = setup.config.lint.clone();
    for &(rule, setting) in &request.levels {
        settings.force(rule, setting);
    }

    let mut report = setup.analyze(inputs, &options);
    report.notes.extend(idle::facts(&report, &options));
    report.notes.extend(idle::budgets(&report, &options, budgets));
    report.notes.extend(settings.idle(&report, &options));
    report.notes.extend(gaps::unknown_registers(&report));
    report.problems.extend(gaps::unmeasured(&report));
    report.problems.extend(gaps::unchecked_budget(&report, budgets));
    report.problems.extend(gaps::unread_calls(&report));

    let findings = lint::check(&report, &options, &settings, budgets);
    let failing = if request.deny_warnings || settings.deny_warnings { Level::Warning } else { Level::Error };
    Ok(Linted { report, options, findings, failing })
}
