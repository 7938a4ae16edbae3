//! The job of `compare`.

use crate::analysis::{Detail, Inputs};
use crate::commands::compare::{self, Pair, Sides};
use crate::commands::{Outcome, Setup, Stop};
use crate::support::problem::Problem;
use crate::support::quantity::Tolerance;

pub struct Compared {
    pub sides: Sides,
    pub tolerance: Tolerance,
    problems: Vec<Problem>,
}

impl Compared {
    pub fn pairs(&self) -> Vec<Pair<'_>> {
        compare::pairs(&self.sides, self.tolerance)
    }
}

impl Outcome for Compared {
    fn problems(&self) -> &[Problem] {
        &self.problems
    }

    fn fails(&self) -> bool {
        !self.pairs().iter().all(Pair::agrees)
    }
}

/// With nothing `compiled`, the IR is compiled.
pub fn compare(
    setup: &Setup,
    ir: &Inputs<'_>,
    compiled: &Inputs<'_>,
    tolerance: Option<Tolerance>,
) -> Result<Compared, Stop> {
    let options = setup.options(ir, Detail::Figures)?;
    let sides = compare::gather(ir, compiled, &options, &setup.tools);
    let problems = [&sides.predicted.problems[..], &sides.actual.problems].concat();
    Ok(Compared { sides, tolerance: tolerance.unwrap_or(Tolerance::CLOSE), problems })
}
