//! An input that could not be handled in full.

use serde::Serialize;

/// Why one input, or one part of it, gave no result.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("{place}: {message}")]
#[non_exhaustive]
pub struct Problem {
    /// The file, and the place within it.
    #[serde(rename = "source")]
    pub place: String,
    /// The cause, and what to do about it.
    pub message: String,
    /// What sort of cause it is. Programs should go by this, as the message may be reworded.
    pub kind: ProblemKind,
}

/// What sort of thing went wrong.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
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

impl ProblemKind {
    pub(crate) fn at(self, place: impl ToString, message: impl ToString) -> Problem {
        Problem { place: place.to_string(), message: message.to_string(), kind: self }
    }
}

/// A [`Problem`] that does not have its place yet. Bare text is a fault of the input.
#[derive(Debug, Clone)]
pub struct Fault {
    pub kind: ProblemKind,
    pub message: String,
}

impl Fault {
    pub fn new(kind: ProblemKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    pub fn of_tool(message: String) -> Self {
        Self::new(ProblemKind::Tool, message)
    }

    pub fn at(self, place: impl ToString) -> Problem {
        self.kind.at(place, self.message)
    }
}

impl From<String> for Fault {
    fn from(message: String) -> Self {
        Self::new(ProblemKind::Input, message)
    }
}

impl From<&str> for Fault {
    fn from(message: &str) -> Self {
        Self::new(ProblemKind::Input, message)
    }
}
