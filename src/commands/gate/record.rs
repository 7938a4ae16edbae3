//! The job of `baseline`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::analysis::Metric;
use crate::analysis::{Detail, Inputs, Options, Report, must_be_linked};
use crate::commands::gate::{self, Snapshot};
use crate::commands::outcome::write_file;
use crate::commands::{Outcome, Setup, Stop, gaps};
use crate::containers::Contents;
use crate::support::phrase::first_few;
use crate::support::problem::{Problem, ProblemKind};
use crate::support::temporary;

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
    let options = setup.options(inputs, Detail::Calls)?;
    let mut settings = setup.config.gate.clone();
    also.iter().for_each(|&metric| settings.include(metric));
    if let Some(file) = file {
        settings.also.extend(gated_in(file)?);
    }

    let mut report = read_side(setup, inputs, &options);
    let mut snapshot = whole_snapshot(setup, &report, &options);
    snapshot.also = settings.beyond_the_usual();
    if !snapshot.is_empty() {
        for metric in snapshot.lacking(&(&snapshot.also & &settings.gated())) {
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

/// The metrics that the baseline in `file` gates, if there is one. Any other file is not to be replaced.
fn gated_in(file: &Path) -> Result<BTreeSet<Metric>, Problem> {
    if !temporary::file_behind(file).is_some_and(|file| file.exists()) {
        return Ok(BTreeSet::new());
    }
    let bytes = Contents::open(file).map_err(|problem| ProblemKind::Output.at(file.display(), problem))?;
    gate::baseline::gated_in(&bytes).map_err(|problem| problem.at(file.display()))
}

/// With every figure, gated or not.
pub(super) fn whole_snapshot(setup: &Setup, report: &Report, options: &Options) -> Snapshot {
    Snapshot::of(report, &Metric::LIMITED.iter().copied().collect(), options, &setup.config.lint)
}

/// Analyses a build whose figures are to be held against another's, so that none of them may be provisional.
pub(super) fn read_side(setup: &Setup, inputs: &Inputs<'_>, options: &Options) -> Report {
    let mut report = setup.analyze(inputs, options);
    report.problems.extend(gaps::unmeasured(&report));
    report.problems.extend(must_be_linked(&report));
    report
}
