//! A remark that qualifies a result.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What was assumed, left out or could not be checked.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Note {
    /// What sort of remark it is. Programs should go by this, as the text may be reworded.
    pub kind: NoteKind,
    /// The remark, for people.
    pub text: String,
}

/// What a note is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum NoteKind {
    /// The input leaves something open, and this is what was taken.
    Assumption,
    /// The model does not follow the real build in some way.
    Approximation,
    /// Another compiler ran than the module's own.
    StandIn,
    /// The compiler would refuse the code.
    Uncompilable,
    /// The module was changed in memory, so that it could be read.
    Altered,
    /// Some files were not read.
    PassedOver,
    /// An option or a setting had no effect.
    IdleSetting,
    /// The figures will change when the code is linked.
    Unlinked,
    /// Something is not known, or was not checked.
    Unknown,
    /// A size may hold what the compiler assumes for a stack that it cannot bound.
    AssumedSize,
    /// Two records of one figure disagree.
    Inconsistent,
    /// The two sides of a gate were built differently.
    BuildChanged,
    /// A comparison says less than it seems to.
    Comparison,
}

impl NoteKind {
    pub(crate) fn note(self, text: impl Into<String>) -> Note {
        Note { kind: self, text: text.into() }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// As JSON has them: two lists of one length.
pub fn texts_and_kinds<'a>(notes: impl IntoIterator<Item = &'a Note>) -> (Vec<String>, Vec<NoteKind>) {
    notes.into_iter().map(|note| (note.text.clone(), note.kind)).unzip()
}
