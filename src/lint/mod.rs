//! Findings about kernels, each with a cause and a remedy.

mod checks;
mod context;
mod draft;
mod rule;
mod settings;

use context::Context;
use rayon::prelude::*;
pub use rule::{RULES, Rule};
use serde::Serialize;
pub use settings::{RuleName, Setting, Settings};

use crate::analysis::{Budget, Options, Report, Unit};
use crate::program::Location;
use crate::target::Target;

/// How serious a finding is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Level {
    /// Worth knowing.
    Note,
    /// Probably costly or wrong.
    #[default]
    Warning,
    /// The kernel will not launch, or will overflow its stack.
    Error,
}

impl Level {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

#[derive(Debug, Clone)]
pub struct Finding {
    pub rule: &'static str,
    pub level: Level,
    /// The kernel's symbol, or the function's where no kernel is concerned.
    pub name: String,
    pub target: Target,
    /// The file that it was found in, and the place within it.
    pub source: String,
    /// One sentence, which does not name the kernel.
    pub message: String,
    /// Facts that support it.
    pub notes: Vec<String>,
    pub remedy: String,
    pub location: Option<Location>,
    /// A few words on what is at `location`.
    pub label: String,
    /// Symbols from the kernel down.
    pub path: Vec<String>,
    /// For each entry of `path`, where it is called.
    pub call_sites: Vec<Option<Location>>,
    /// The symbol of what needs changing. Findings with one subject are repeats of each other.
    pub subject: String,
    /// Larger is worse, among findings of one rule.
    pub weight: u64,
}

/// Runs every lint that is not turned off. The findings are in input order, then by rule.
pub fn check(report: &Report, options: &Options, settings: &Settings, budgets: &[Budget]) -> Vec<Finding> {
    let check_unit = |unit: &Unit| {
        let context = Context::new(unit, options, budgets);
        let mut findings = Vec::new();
        for rule in RULES.iter().filter(|rule| !settings.is_off_everywhere(rule)) {
            for (name, draft) in (rule.check)(&context) {
                if let Some(level) = settings.level(rule, name, draft.doubt.is_some()) {
                    findings.push(draft.finish(rule, level, name, unit));
                }
            }
        }
        findings
    };
    report.units.par_iter().flat_map_iter(check_unit).collect()
}
