//! The jobs of `report` and `why`.

use super::{Outcome, Setup, Stop, gaps};
use crate::analysis::{Detail, Inputs, Options, Report, idle};
use crate::support::problem::Problem;

pub struct Reported {
    pub report: Report,
    pub options: Options,
}

impl Outcome for Reported {
    fn problems(&self) -> &[Problem] {
        &self.report.problems
    }
}

pub fn report(setup: &Setup, inputs: &Inputs<'_>, detail: Detail) -> Result<Reported, Stop> {
    let options = setup.options(inputs, detail)?;
    let report = setup.analyze(inputs, &options);
    Ok(Reported { report, options })
}

/// Keeps the call graphs, from which [`crate::explain`] draws each kernel's explanation.
pub fn why(setup: &Setup, inputs: &Inputs<'_>, pressure: bool) -> Result<Reported, Stop> {
    let options = Options { pressure, ..setup.options(inputs, Detail::Program)? };
    let mut report = setup.analyze(inputs, &options);
    report.notes.extend(gaps::unknown_pressure(&report, &options));
    report.notes.extend(idle::facts(&report, &options));
    Ok(Reported { report, options })
}
