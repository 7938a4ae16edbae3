//! What each command gives. Serialized, each is the document of `--format json`.

use std::fmt;

use serde::{Serialize, Serializer};

use super::{Change, Explanation, Finding, Kernel, Pair};
use crate::analysis::Order;
use crate::commands::{Advised, Compared, Gated, Linted, Outcome, Recorded, Reported, Status};
use crate::document;
use crate::explain;
use crate::support::note::Note;
use crate::support::problem::Problem;

/// The result of [`Analyzer::report`](super::Analyzer::report).
pub struct Report {
    pub(super) outcome: Reported,
    pub(super) lists_functions: bool,
}

/// The result of [`Analyzer::why`](super::Analyzer::why).
pub struct Why {
    pub(super) outcome: Reported,
}

/// The result of [`Analyzer::lint`](super::Analyzer::lint).
pub struct Lints {
    pub(super) outcome: Linted,
}

/// The result of [`Analyzer::advise`](super::Analyzer::advise).
pub struct Advice {
    pub(super) outcome: Advised,
}

/// The result of [`Analyzer::compare`](super::Analyzer::compare).
pub struct Comparison {
    pub(super) outcome: Compared,
}

/// The result of [`Analyzer::baseline`](super::Analyzer::baseline).
pub struct Baseline {
    pub(super) outcome: Recorded,
}

/// The result of [`Analyzer::gate`](super::Analyzer::gate).
pub struct Gate {
    pub(super) outcome: Gated,
}

/// Gives a result what all have, from the expressions for its notes and its document.
macro_rules! result {
    ($name:ident, |$this:ident| notes: $notes:expr, document: $document:expr) => {
        impl $name {
            /// What the command line would exit with.
            pub fn status(&self) -> Status {
                self.outcome.status()
            }

            /// What could not be read or done. With any, the status is [`Status::Incomplete`].
            pub fn problems(&self) -> &[Problem] {
                self.outcome.problems()
            }

            /// What was assumed or could not be checked.
            pub fn notes(&self) -> Vec<Note> {
                let $this = self;
                $notes
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
                let $this = self;
                $document.serialize(output)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let mut fields = f.debug_struct(stringify!($name));
                fields
                    .field("status", &self.status())
                    .field("problems", &self.problems())
                    .finish_non_exhaustive()
            }
        }
    };
}

result!(Report, |this|
    notes: this.outcome.report.all_notes(),
    document: document::report(&this.outcome, this.lists_functions));
result!(Why, |this|
    notes: this.outcome.report.all_notes(),
    document: document::why(&this.outcome));
result!(Lints, |this|
    notes: this.outcome.report.all_notes(),
    document: document::lint(&this.outcome));
result!(Advice, |this|
    notes: this.outcome.report.all_notes(),
    document: document::advise(&this.outcome));
result!(Comparison, |this|
    notes: [this.outcome.sides.predicted.all_notes(), this.outcome.sides.actual.all_notes()].concat(),
    document: document::compare(&this.outcome, &this.outcome.pairs()));
result!(Baseline, |this|
    notes: this.outcome.report.all_notes(),
    document: document::baseline(&this.outcome));
result!(Gate, |this|
    notes: this.outcome.verdict.notes.clone(),
    document: document::gate(&this.outcome));

impl Report {
    /// Orders its JSON and its table as `--sort` does: by `scratch`, `name` or another key.
    pub fn sorted(mut self, key: &str) -> Result<Self, Problem> {
        self.outcome.report.order = Some(key.parse::<Order>().map_err(|problem| problem.at("sort"))?);
        Ok(self)
    }

    /// One for each kernel and code object, in input order.
    pub fn kernels(&self) -> Vec<Kernel> {
        self.outcome.report.kernels().map(|(unit, kernel)| Kernel::new(unit, kernel)).collect()
    }
}

impl Why {
    /// One for each kernel and code object, in input order.
    pub fn kernels(&self) -> Vec<Explanation> {
        explain::Explanation::of_all(&self.outcome.report, &self.outcome.options)
            .map(Explanation::new)
            .collect()
    }
}

impl Lints {
    /// The kernels that were checked, in input order.
    pub fn kernels(&self) -> Vec<Kernel> {
        self.outcome.report.kernels().map(|(unit, kernel)| Kernel::new(unit, kernel)).collect()
    }

    /// What the lints found, notes included.
    pub fn findings(&self) -> Vec<Finding> {
        self.outcome.findings.iter().map(Finding::new).collect()
    }
}

impl Comparison {
    /// One for each kernel of either side.
    pub fn kernels(&self) -> Vec<Pair> {
        self.outcome.pairs().iter().map(Pair::new).collect()
    }
}

impl Baseline {
    /// The content of a baseline file. `None` if it would be incomplete.
    pub fn text(&self) -> Option<&str> {
        self.outcome.text.as_deref()
    }
}

impl Gate {
    /// Regressions first.
    pub fn changes(&self) -> Vec<Change> {
        self.outcome.verdict.changes.iter().map(Change::new).collect()
    }
}
