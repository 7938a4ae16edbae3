//! The job of `compare`.

use super::{Pair, Sides, gather, pairs};
use crate::analysis::{Detail, Inputs};
use crate::commands::{Outcome, Purpose, Setup};
use crate::support::note::Note;
use crate::support::problem::Problem;
use crate::support::quantity::Tolerance;
use crate::target::Measure;

/// The options of `compare`.
#[derive(Debug, Clone, Default, clap::Args)]
pub struct CompareOptions {
    /// How far an estimate may be off: bytes or a percentage [default: the larger of 64 and 10%]
    #[arg(long, value_name = "AMOUNT")]
    pub tolerance: Option<Tolerance>,
    /// Show every kernel in a table, also those that match
    #[arg(long)]
    pub all: bool,
}

/// The result of `compare`.
pub struct Comparison {
    pub(crate) sides: Sides,
    pub(crate) tolerance: Tolerance,
    pub(crate) shows_all: bool,
    problems: Vec<Problem>,
}

impl Comparison {
    pub(crate) fn pairs(&self) -> Vec<Pair<'_>> {
        pairs(&self.sides, self.tolerance)
    }
}

impl Outcome for Comparison {
    fn problems(&self) -> &[Problem] {
        &self.problems
    }

    fn notes(&self) -> Vec<Note> {
        [self.sides.predicted.all_notes(), self.sides.actual.all_notes()].concat()
    }

    fn fails(&self) -> bool {
        !self.pairs().iter().all(Pair::agrees)
    }
}

/// With nothing `compiled`, the IR is compiled.
pub fn run(
    setup: &Setup,
    ir: &Inputs<'_>,
    compiled: &Inputs<'_>,
    asked: &CompareOptions,
) -> Result<Comparison, Problem> {
    let mut options = setup.options(ir, Detail::Figures)?;
    let mut sides = gather(ir, compiled, &options, &setup.tools);
    // With nothing compiled, the comparison compiles whether or not it was asked to measure.
    if compiled.is_empty() {
        options.ir.measure = Measure::All;
    }
    setup.conclude(&mut sides.predicted, &options, Purpose::Describe);
    let problems = [&sides.predicted.problems[..], &sides.actual.problems].concat();
    let tolerance = asked.tolerance.unwrap_or(Tolerance::CLOSE);
    Ok(Comparison { sides, tolerance, shows_all: asked.all, problems })
}
