//! Kernels that overflow their stack or cannot launch, which fail the gate whichever metrics it holds.

use std::fmt;
use std::str::FromStr;

use crate::analysis::{Metric, Options, Unit};
use crate::commands::lint::{self, Finding, Level};
use crate::support::phrase::unknown;
use crate::support::problem::Problem;

/// The lints whose errors count, each with the figure that it is about.
const LINTS: [(&str, Metric); 5] = [
    ("stack-overflow", Metric::Needed),
    ("scratch-limit", Metric::Scratch),
    ("lds-limit", Metric::Lds),
    ("lds-unallocated", Metric::Lds),
    ("unlaunchable-block", Metric::Vgprs),
];

/// The errors of those lints in one unit. Budgets are left out, as the gate checks them by itself.
pub fn errors(unit: &Unit, options: &Options, levels: &lint::LintOptions) -> Vec<Finding> {
    let rules = LINTS.iter().filter_map(|(name, _)| lint::Rule::named(name));
    let mut findings = lint::check_unit(unit, rules, options, levels, &[]);
    findings.retain(|finding| finding.level == Level::Error);
    findings
}

pub fn metric_of(error: &Finding) -> Metric {
    LINTS.iter().find(|(name, _)| *name == error.rule).map_or(Metric::Scratch, |&(_, metric)| metric)
}

/// Which of the lints a kernel fails, in the order of [`LINTS`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Failures([bool; LINTS.len()]);

impl Failures {
    pub fn of(errors: &[Finding]) -> Self {
        Self(LINTS.map(|(name, _)| errors.iter().any(|error| error.rule == name)))
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        LINTS.into_iter().zip(self.0).filter(|&(_, fails)| fails).map(|((name, _), _)| name)
    }
}

impl fmt::Display for Failures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.names()).join(","))
    }
}

impl FromStr for Failures {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let known = LINTS.map(|(name, _)| name);
        match text.split(',').find(|name| !known.contains(name)) {
            Some(name) => Err(Problem::input(unknown("lint", name, &known))),
            None => Ok(Self(known.map(|known| text.split(',').any(|name| name == known)))),
        }
    }
}
