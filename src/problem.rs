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
}

impl Problem {
    pub(crate) fn new(place: impl ToString, message: impl ToString) -> Self {
        Self { place: place.to_string(), message: message.to_string() }
    }
}
