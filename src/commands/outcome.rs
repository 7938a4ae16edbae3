//! How a command ends.

use std::path::Path;

use crate::support::note::Note;
use crate::support::problem::{Problem, ProblemKind};
use crate::support::temporary;

/// How a command ended. The numbers are the exit status of the command line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// The job was done, and nothing fails.
    Clean = 0,
    /// A finding at error level, a disagreement or a regression.
    Failed = 1,
    /// The job could not be done in full.
    Incomplete = 2,
}

/// What every command's result tells.
pub trait Outcome {
    /// What could not be done.
    fn problems(&self) -> &[Problem];

    /// What was assumed or could not be checked.
    fn notes(&self) -> Vec<Note>;

    /// Whether what was done found a fault.
    fn fails(&self) -> bool {
        false
    }

    fn status(&self) -> Status {
        if !self.problems().is_empty() {
            Status::Incomplete
        } else if self.fails() {
            Status::Failed
        } else {
            Status::Clean
        }
    }
}

/// Replaces `path` with `bytes` in one step, so that no reader ever sees half a file.
pub(super) fn write_file(path: &Path, bytes: &[u8]) -> Result<(), Problem> {
    temporary::replace(path, bytes)
        .map_err(|error| ProblemKind::Output.at(path.display(), format!("cannot write it: {error}")))
}
