//! What the results of all commands have in common.

use std::fmt;
use std::io::Write;

use serde::{Serialize, Serializer};

use crate::analysis::KernelEntry;
use crate::commands::advise::Advice;
use crate::commands::compare::Comparison;
use crate::commands::diff::Diff;
use crate::commands::gate::{Baseline, Gate};
use crate::commands::lint::Linted;
use crate::commands::lint::document::Finding;
use crate::commands::report::{self, Report};
use crate::commands::why::Why;
use crate::commands::{Outcome, Status};
use crate::output::defused::Defused;
use crate::output::table::Table;
use crate::support::note::Note;
use crate::support::problem::Problem;

/// The result of `lint`.
pub struct Lints {
    /// The kernels that were checked, in input order.
    pub kernels: Vec<KernelEntry>,
    /// What the lints found, notes included.
    pub findings: Vec<Finding>,
    /// The inputs that gave no result. Finding no kernel at all is a problem too.
    pub problems: Vec<Problem>,
    linted: Linted,
}

impl Lints {
    pub(super) fn new(linted: Linted) -> Self {
        Self {
            kernels: report::entries(&linted.report).collect(),
            findings: linted.entries().collect(),
            problems: linted.report.problems.clone(),
            linted,
        }
    }

    /// A copy of [`Self::kernels`](#structfield.kernels).
    pub fn kernels(&self) -> Vec<KernelEntry> {
        self.kernels.clone()
    }

    /// A copy of [`Self::findings`](#structfield.findings).
    pub fn findings(&self) -> Vec<Finding> {
        self.findings.clone()
    }

    /// Whether every input was read and nothing fails: what exit status 0 means.
    pub fn is_clean(&self) -> bool {
        self.status() == Status::Clean
    }
}

impl Serialize for Lints {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        self.linted.serialize(output)
    }
}

/// A result as the terminal shows it, without colours.
pub(super) fn plain_table(result: &impl Table, all: bool) -> Result<String, fmt::Error> {
    let mut painted = Vec::new();
    let mut out = Defused::new(&mut painted);
    result.write_table(all, &mut out).and_then(|()| out.flush()).map_err(|_| fmt::Error)?;
    Ok(anstream::adapter::strip_str(&String::from_utf8_lossy(&painted)).to_string())
}

/// Gives each type the methods of its outcome, which is the type itself or the named field.
macro_rules! results {
    ($($name:ident $(.$field:ident)?),*) => {$(
        impl $name {
            /// What the command line would exit with.
            pub fn status(&self) -> Status {
                Outcome::status(&(*self)$(.$field)?)
            }

            /// What could not be read or done. With any, the status is [`Status::Incomplete`].
            pub fn problems(&self) -> &[Problem] {
                Outcome::problems(&(*self)$(.$field)?)
            }

            /// What was assumed or could not be checked.
            pub fn notes(&self) -> Vec<Note> {
                Outcome::notes(&(*self)$(.$field)?)
            }
        }

        /// The command's table. `{:#}` shows all, as `--all` does.
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&plain_table(&(*self)$(.$field)?, f.alternate())?)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let mut fields = f.debug_struct(stringify!($name));
                fields.field("status", &self.status()).field("problems", &self.problems()).finish_non_exhaustive()
            }
        }
    )*};
}

results!(Report, Why, Lints.linted, Advice, Comparison, Diff, Baseline, Gate);
