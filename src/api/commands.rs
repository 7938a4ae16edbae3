//! The commands, as methods.

use std::path::Path;
use std::time::Duration;

use super::analyzer::parse;
use super::{
    Advice, Analysis, Analyzer, Baseline, Comparison, Gate, GateOptions, Input, LintOptions, Lints, Report,
    Why,
};
use crate::analysis::{Detail, Inputs};
use crate::commands;
use crate::support::problem::Problem;

/// Each of these gives an error if it cannot begin. Otherwise its result lists what could not be done, beside what was.
impl Analyzer {
    /// Each kernel's figures: predicted for IR, actual for compiled code.
    pub fn report(&self, input: &Input<'_>) -> Result<Report, Problem> {
        let outcome = commands::report(&self.setup, &self.inputs(input), Detail::Figures)?;
        Ok(Report { outcome, lists_functions: false })
    }

    /// The same, and its JSON also has each function's frame, flags and inferred attributes.
    pub fn report_functions(&self, input: &Input<'_>) -> Result<Report, Problem> {
        let outcome = commands::report(&self.setup, &self.inputs(input), Detail::Source)?;
        Ok(Report { outcome, lists_functions: true })
    }

    /// The causes of each kernel's scratch, dynamic stack and LDS.
    pub fn why(&self, input: &Input<'_>) -> Result<Why, Problem> {
        Ok(Why { outcome: commands::why(&self.setup, &self.inputs(input), false)? })
    }

    /// The same, and its JSON also has the live registers of each source line.
    pub fn why_with_pressure(&self, input: &Input<'_>) -> Result<Why, Problem> {
        Ok(Why { outcome: commands::why(&self.setup, &self.inputs(input), true)? })
    }

    /// Tries changes on a real back end, and lists those that help. No variant is begun after `time_limit`.
    pub fn advise(&self, input: &Input<'_>, time_limit: Option<Duration>) -> Result<Advice, Problem> {
        Ok(Advice { outcome: commands::advise(&self.setup, &self.inputs(input), time_limit)? })
    }

    /// Findings, each with a remedy.
    pub fn lint(&self, input: &Input<'_>, options: &LintOptions) -> Result<Lints, Problem> {
        Ok(Lints { outcome: commands::lint(&self.setup, &self.inputs(input), &options.0)? })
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
        let tolerance = tolerance.map(|amount| parse("tolerance", amount)).transpose()?;
        let compiled = compiled.map(|input| self.inputs(input)).unwrap_or_default();
        Ok(Comparison { outcome: commands::compare(&self.setup, &self.inputs(ir), &compiled, tolerance)? })
    }

    /// Records the usual metrics and those in `also`, for [`gate`](Self::gate). Writes them to `file`, if one is given.
    pub fn baseline(
        &self,
        input: &Input<'_>,
        also: &[&str],
        file: Option<&Path>,
    ) -> Result<Baseline, Problem> {
        let also = also.iter().map(|metric| parse("also", metric)).collect::<Result<Vec<_>, _>>()?;
        Ok(Baseline { outcome: commands::baseline(&self.setup, &self.inputs(input), &also, file)? })
    }

    /// Whether any kernel of `new` is worse than in `against`: baselines, or another build.
    pub fn gate(&self, new: &Input<'_>, against: &Input<'_>, options: &GateOptions) -> Result<Gate, Problem> {
        Ok(Gate {
            outcome: commands::gate(&self.setup, &self.inputs(new), &self.inputs(against), &options.0)?,
        })
    }

    fn inputs<'a>(&self, input: &Input<'a>) -> Inputs<'a> {
        input.to_inputs(self.shows_progress)
    }
}

/// Short forms of [`lint`](Self::lint), with the figures and findings in plain fields.
impl Analyzer {
    /// Analyses all device code in these files and folders.
    pub fn analyze_paths(&self, paths: &[impl AsRef<Path>]) -> Analysis {
        Analysis::new(self.lint(&Input::paths(paths), &LintOptions::default()).map(|lints| lints.outcome))
    }

    /// Analyses what would be in one such file, such as IR, a code object or a bundle.
    ///
    /// `name` stands for it in results.
    pub fn analyze_bytes(&self, name: &str, bytes: &[u8]) -> Analysis {
        Analysis::new(
            self.lint(&Input::bytes(name, bytes), &LintOptions::default()).map(|lints| lints.outcome),
        )
    }
}
