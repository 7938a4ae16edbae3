//! The job of `baseline`.

use std::path::{Path, PathBuf};

use same_file::is_same_file;

use crate::analysis::{Detail, Inputs, Options, Report, must_be_linked};
use crate::commands::gate::{self, Metric, Snapshot};
use crate::commands::outcome::write_file;
use crate::commands::{Outcome, Setup, Stop, gaps};
use crate::support::phrase::first_few;
use crate::support::problem::{Problem, ProblemKind};

pub struct Recorded {
    pub report: Report,
    pub snapshot: Snapshot,
    /// `None` if it would be incomplete: kernels missing from a baseline would count as new, and escape the gate.
    pub text: Option<String>,
    /// The file that it was written to.
    pub written: Option<PathBuf>,
}

impl Outcome for Recorded {
    fn problems(&self) -> &[Problem] {
        &self.report.problems
    }
}

/// Records the usual metrics and those in `also`, and writes them to `file` if there is one.
pub fn baseline(
    setup: &Setup,
    inputs: &Inputs<'_>,
    also: &[Metric],
    file: Option<&Path>,
) -> Result<Recorded, Stop> {
    let options = setup.options(inputs, Detail::Figures)?;
    if let Some(file) = file
        && inputs.paths.iter().any(|input| is_same_file(input, file).unwrap_or(false))
    {
        return Err(ProblemKind::Output
            .at(file.display(), "this is an input; the baseline would replace it")
            .into());
    }
    let mut settings = setup.config.gate.clone();
    also.iter().for_each(|&metric| settings.include(metric));

    let mut report = read_side(setup, inputs, &options);
    let snapshot = Snapshot::of(&report, &settings.recorded());
    if !snapshot.is_empty() {
        for metric in snapshot.lacking(&settings.gated()) {
            let cause = format!("IR does not tell {}; pass compiled code or --measure", metric.name());
            report.problems.push(ProblemKind::Unchecked.at(first_few(inputs.names().iter(), ", "), cause));
        }
    }
    let is_complete = report.problems.is_empty() && !snapshot.is_empty();
    let text = is_complete.then(|| gate::baseline::to_text(&snapshot));
    let mut written = None;
    if let Some(file) = file {
        let outcome = match &text {
            Some(text) => write_file(file, text.as_bytes()),
            None => Err(ProblemKind::Output.at(file.display(), "not written, since it would be incomplete")),
        };
        match outcome {
            Ok(()) => written = Some(file.to_owned()),
            Err(problem) => report.problems.push(problem),
        }
    }
    Ok(Recorded { report, snapshot, text, written })
}

/// Analyses a build whose figures are to be held against another's, so that none of them may be provisional.
pub(super) fn read_side(setup: &Setup, inputs: &Inputs<'_>, options: &Options) -> Report {
    let mut report = setup.analyze(inputs, options);
    report.problems.extend(gaps::unmeasured(&report));
    report.problems.extend(must_be_linked(&report));
    report
}
