//! The job of `lint`.

use merge::Merge;

use super::{Finding, LintOptions, check};
use crate::analysis::{Criteria, Detail, Inputs, Options, Report};
use crate::commands::{Outcome, Purpose, Setup};
use crate::support::log;
use crate::support::note::Note;
use crate::support::problem::Problem;

#[derive(Default)]
pub struct Linted {
    pub report: Report,
    pub options: Options,
    pub findings: Vec<Finding>,
    /// With those of the settings file.
    pub asked: LintOptions,
}

impl Outcome for Linted {
    fn problems(&self) -> &[Problem] {
        &self.report.problems
    }

    fn notes(&self) -> Vec<Note> {
        self.report.all_notes()
    }

    fn fails(&self) -> bool {
        self.findings.iter().any(|finding| finding.level >= self.asked.failing_level())
    }
}

pub fn run(setup: &Setup, inputs: &Inputs<'_>, asked: &LintOptions) -> Result<Linted, Problem> {
    let mut options = Options { only_spills: true, ..setup.options(inputs, Detail::Source)? };
    let mut asked = asked.clone();
    asked.merge(setup.config.lint.clone());
    options.criteria =
        Some(Criteria { budgets: setup.config.budget.clone(), metrics: asked.deciding_metrics(&options) });
    let mut report = setup.analyze(inputs, &options, Purpose::Lint);
    report.notes.extend(asked.idle(&report, &options));
    let findings = log::timed("linting", || check(&report, &options, &asked, &setup.config.budget));
    Ok(Linted { report, options, findings, asked })
}
