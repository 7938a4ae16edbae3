//! What a gate reports about one kernel.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use crate::analysis::Metric;
use crate::names::quoted;
use crate::needed::CauseKind;
use crate::program::Location;
use crate::target::Target;

/// How a kernel differs between two builds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// A gated figure got worse.
    Regression,
    /// A gated figure got better.
    Improvement,
    /// Spills grew, which is listed although only their arrival is gated.
    Growth,
    /// Only the new build has the kernel.
    Added,
    /// Only the old build has it.
    Removed,
}

impl Kind {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Regression => "regression",
            Self::Improvement => "improvement",
            Self::Growth => "growth",
            Self::Added => "added",
            Self::Removed => "removed",
        }
    }
}

/// A figure on one side of a change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(untagged)]
pub enum Value {
    /// Not recorded, or the kernel is not on this side.
    Absent,
    /// Whether the stack is dynamic.
    Flag(bool),
    /// Bytes, registers or waves.
    Amount(u64),
}

impl Value {
    pub(crate) fn amount(self) -> Option<u64> {
        match self {
            Self::Absent => None,
            Self::Flag(flag) => Some(flag.into()),
            Self::Amount(amount) => Some(amount),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Absent => Ok(()),
            Self::Flag(flag) => flag.fmt(f),
            Self::Amount(amount) => amount.fmt(f),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Change {
    pub kind: Kind,
    pub name: Arc<str>,
    pub target: Target,
    pub metric: Metric,
    pub old: Value,
    pub new: Value,
    /// What happened, as the rest of a sentence about the kernel.
    pub message: String,
    /// The budget that `new` exceeds.
    pub budget: Option<u64>,
    /// Where the kernel lies in the new build.
    pub source: Option<String>,
    /// Where its source begins, with debug information.
    pub location: Option<Location>,
    pub cause: Option<Cause>,
    /// The positions of its unit and of itself in the new side's report.
    pub place: Option<(usize, usize)>,
}

/// The call behind a regression.
#[derive(Debug, Clone)]
pub struct Cause {
    /// `None` where it is a frame's size.
    pub kind: Option<CauseKind>,
    /// The rest of a sentence about the last function of `path`.
    pub predicate: String,
    /// Symbols from the kernel down.
    pub path: Vec<String>,
    pub location: Option<Location>,
}

impl Cause {
    pub fn sentence(&self) -> String {
        format!("{} {}", quoted(self.path.last().map_or("", String::as_str)), self.predicate)
    }
}

/// Two names taken for one kernel. Field names are JSON keys.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Rename {
    pub name: Arc<str>,
    pub old_name: Arc<str>,
    pub target: Target,
    pub reason: &'static str,
}
