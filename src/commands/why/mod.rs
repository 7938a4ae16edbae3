//! `why`: the causes of each kernel's scratch, dynamic stack and LDS.

pub mod document;

use super::{Outcome, Purpose, Setup};
use crate::analysis::{self, Detail, Inputs, Report};
use crate::support::note::Note;
use crate::support::problem::Problem;

/// The options of `why`.
#[derive(Debug, Clone, Default, clap::Args)]
#[non_exhaustive]
pub struct WhyOptions {
    /// Show every kernel, frame, object and cause, not only the largest
    #[arg(long)]
    pub all: bool,
    /// Add the live registers of each source line
    #[arg(long)]
    pub pressure: bool,
}

/// The result of `why`.
pub struct Why {
    /// It keeps the call graphs, from which each kernel's explanation is drawn.
    pub(crate) report: Report,
    pub(crate) options: analysis::Options,
    pub(crate) shows_all: bool,
}

impl Outcome for Why {
    fn problems(&self) -> &[Problem] {
        &self.report.problems
    }

    fn notes(&self) -> Vec<Note> {
        self.report.all_notes()
    }
}

pub fn run(setup: &Setup, inputs: &Inputs<'_>, asked: &WhyOptions) -> Result<Why, Problem> {
    let options = analysis::Options { pressure: asked.pressure, ..setup.options(inputs, Detail::Program)? };
    let report = setup.analyze(inputs, &options, Purpose::Describe);
    Ok(Why { report, options, shows_all: asked.all })
}
