//! The job of `baseline`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::GateOptions;
use crate::analysis::Metric;
use crate::analysis::{Detail, Inputs, Options, Report};
use crate::commands::gate::{self, Snapshot};
use crate::commands::outcome::write_file;
use crate::commands::{Outcome, Purpose, Setup};
use crate::containers::{Contents, is_stream};
use crate::support::note::Note;
use crate::support::phrase::first_few;
use crate::support::problem::{Problem, ProblemKind};
use crate::support::temporary;

/// The options of `baseline`.
#[derive(Debug, Clone, Default, clap::Args)]
pub struct BaselineOptions {
    /// Where to write the baseline [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Have `gate` also gate lds, vgprs, agprs, sgprs, occupancy or sgpr-spills (repeatable)
    #[arg(long, value_name = "METRIC", value_delimiter = ',')]
    pub also: Vec<Metric>,
}

impl BaselineOptions {
    pub fn file(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| !is_stream(path))
    }
}

/// The result of `baseline`.
pub struct Baseline {
    pub(crate) report: Report,
    pub(crate) snapshot: Snapshot,
    text: Option<String>,
    /// The file that it was written to.
    pub(crate) written: Option<PathBuf>,
}

impl Baseline {
    /// The content of a baseline file. `None` if it would be incomplete, as missing kernels would escape the gate.
    pub fn text(&self) -> Option<&str> {
        self.text.as_deref()
    }
}

impl Outcome for Baseline {
    fn problems(&self) -> &[Problem] {
        &self.report.problems
    }

    fn notes(&self) -> Vec<Note> {
        self.report.all_notes()
    }
}

pub fn record(setup: &Setup, inputs: &Inputs<'_>, asked: &BaselineOptions) -> Result<Baseline, Problem> {
    let mut options = setup.options(inputs, Detail::Calls)?;
    let file = asked.file();
    let mut settings = GateOptions::asking_for(asked.also.clone()).over(&setup.config.gate)?;
    if let Some(file) = file {
        settings.also.extend(gated_in(file)?);
    }
    options.criteria = Some(settings.criteria(&[]));

    let mut report = setup.analyze(inputs, &options, Purpose::Record);
    let mut snapshot = whole_snapshot(setup, &report, &options);
    snapshot.also = settings.beyond_the_usual();
    if !snapshot.is_empty() && report.problems.is_empty() {
        for metric in snapshot.lacking(&(&snapshot.also & &settings.gated())) {
            let cause = format!(
                "IR does not tell {}; pass compiled code, or leave out --measure=false",
                metric.name()
            );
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
    Ok(Baseline { report, snapshot, text, written })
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
