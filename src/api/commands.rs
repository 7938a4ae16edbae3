//! The commands, as methods.

use std::path::Path;
use std::time::Duration;

use super::{Analyzer, Input, Lints};
use crate::analysis::{self, Inputs};
use crate::commands::advise::{self, Advice, AdviseOptions};
use crate::commands::compare::{self, CompareOptions, Comparison};
use crate::commands::diff::{self, Diff, DiffOptions};
use crate::commands::gate::{self, Baseline, BaselineOptions, Gate, GateOptions};
use crate::commands::lint::{self, LintOptions, Linted};
use crate::commands::report::{self, Report, ReportOptions};
use crate::commands::why::{self, Why, WhyOptions};
use crate::support::problem::Problem;

/// Each of these gives an error if it cannot begin. Otherwise its result lists what could not be done, beside what was.
impl Analyzer {
    /// Each kernel's figures: predicted for IR, actual for compiled code.
    pub fn report(&self, input: &Input<'_>) -> Result<Report, Problem> {
        self.report_with(input, &ReportOptions::default())
    }

    /// [`Self::report`] with its own options, such as `functions`.
    pub fn report_with(&self, input: &Input<'_>, options: &ReportOptions) -> Result<Report, Problem> {
        report::run(&self.setup, &self.inputs(input), options)
    }

    /// The causes of each kernel's scratch, dynamic stack and LDS.
    pub fn why(&self, input: &Input<'_>) -> Result<Why, Problem> {
        self.why_with(input, &WhyOptions::default())
    }

    /// [`Self::why`] with its own options, such as `pressure`.
    pub fn why_with(&self, input: &Input<'_>, options: &WhyOptions) -> Result<Why, Problem> {
        why::run(&self.setup, &self.inputs(input), options)
    }

    /// Tries changes on a real back end, and lists those that help. No variant is begun after `time_limit`.
    pub fn advise(&self, input: &Input<'_>, time_limit: Option<Duration>) -> Result<Advice, Problem> {
        advise::run(&self.setup, &self.inputs(input), &AdviseOptions { time_limit })
    }

    /// Findings, each with a remedy.
    pub fn lint(&self, input: &Input<'_>, options: &LintOptions) -> Result<Lints, Problem> {
        lint::run(&self.setup, &self.inputs(input), options).map(Lints::new)
    }

    /// Predicted figures beside actual ones. With nothing `compiled`, the IR is compiled.
    ///
    /// `tolerance` is how far an estimate may be off, as `64` or `10%`.
    pub fn compare(
        &self,
        ir: &Input<'_>,
        compiled: Option<&Input<'_>>,
        tolerance: Option<&str>,
    ) -> Result<Comparison, Problem> {
        let options = CompareOptions { tolerance: tolerance.map(str::parse).transpose()?, all: false };
        let compiled = compiled.map(|input| input.to_inputs(self.shows_progress)).unwrap_or_default();
        compare::run(&self.setup, &self.inputs(ir), &compiled, &options)
    }

    /// Every kernel whose figures differ. Each side is a build or a baseline.
    pub fn diff(&self, old: &Input<'_>, new: &Input<'_>) -> Result<Diff, Problem> {
        diff::run(
            &self.setup,
            &old.to_inputs(self.shows_progress),
            &self.inputs(new),
            &DiffOptions::default(),
        )
    }

    /// Records the figures for [`gate`](Self::gate), which will also gate the metrics in `also`. Writes them to `file`,
    /// if one is given.
    pub fn baseline(
        &self,
        input: &Input<'_>,
        also: &[&str],
        file: Option<&Path>,
    ) -> Result<Baseline, Problem> {
        let also = also.iter().map(|metric| metric.parse()).collect::<Result<_, _>>()?;
        gate::record(
            &self.setup,
            &self.inputs(input),
            &BaselineOptions { also, output: file.map(Path::to_owned) },
        )
    }

    /// Whether any kernel of `new` is worse than in `against`: baselines, or another build.
    pub fn gate(&self, new: &Input<'_>, against: &Input<'_>, options: &GateOptions) -> Result<Gate, Problem> {
        gate::run(&self.setup, &self.inputs(new), &against.to_inputs(self.shows_progress), options)
    }

    fn inputs<'a>(&self, input: &Input<'a>) -> Inputs<'a> {
        self.setup.given.inputs(input.to_inputs(self.shows_progress))
    }
}

/// Short forms of [`lint`](Self::lint). What keeps it from beginning is among the result's problems.
impl Analyzer {
    /// Analyses all device code in these files and folders.
    pub fn analyze_paths(&self, paths: &[impl AsRef<Path>]) -> Lints {
        self.analyze(&Input::paths(paths))
    }

    /// Analyses what would be in one such file, such as IR, a code object or a bundle. `name` stands for it in results.
    pub fn analyze_bytes(&self, name: &str, bytes: &[u8]) -> Lints {
        self.analyze(&Input::bytes(name, bytes))
    }

    fn analyze(&self, input: &Input<'_>) -> Lints {
        self.lint(input, &LintOptions::default()).unwrap_or_else(|problem| {
            let report = analysis::Report { problems: vec![problem], ..analysis::Report::default() };
            Lints::new(Linted { report, ..Linted::default() })
        })
    }
}
