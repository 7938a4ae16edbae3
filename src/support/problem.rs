//! The one error type.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Why one input, or one part of it, gave no result.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Problem {
    /// The file, and the place within it. Empty if it is not about one.
    #[serde(rename = "source")]
    pub place: String,
    /// The cause, and what to do about it.
    pub message: String,
    /// What sort of cause it is. Programs should go by this, as the message may be reworded.
    pub kind: ProblemKind,
}

/// What sort of thing went wrong.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ProblemKind {
    /// An input is missing, damaged, past a limit, or not what the command takes.
    Input,
    /// The inputs hold no kernel, or none that was asked for.
    NoKernel,
    /// An option or a setting cannot be used.
    Setting,
    /// The worker or a compiler is missing, failed, or refused the code.
    Tool,
    /// The inputs were read, but a check that was asked for could not be made on them.
    Unchecked,
    /// A file was not written.
    Output,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.place.is_empty() {
            write!(f, "{}: ", self.place)?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Problem {}

impl ProblemKind {
    pub(crate) fn at(self, place: impl ToString, message: impl ToString) -> Problem {
        Problem::new(self, message).at(place)
    }
}

/// The code that finds a fault seldom knows the file, so a problem begins without a place.
impl Problem {
    pub(crate) fn new(kind: ProblemKind, message: impl ToString) -> Self {
        Self { place: String::new(), message: message.to_string(), kind }
    }

    pub(crate) fn input(message: impl ToString) -> Self {
        Self::new(ProblemKind::Input, message)
    }

    pub(crate) fn setting(message: impl ToString) -> Self {
        Self::new(ProblemKind::Setting, message)
    }

    pub(crate) fn tool(message: impl ToString) -> Self {
        Self::new(ProblemKind::Tool, message)
    }

    pub(crate) fn at(self, place: impl ToString) -> Self {
        Self { place: place.to_string(), ..self }
    }
}
