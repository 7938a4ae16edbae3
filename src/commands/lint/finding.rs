//! What a lint says.

use serde::Serialize;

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
    /// The variable that is declared there, if it is one.
    pub variable: Option<String>,
    /// Symbols from the kernel down.
    pub path: Vec<String>,
    /// For each entry of `path`, where it is called.
    pub call_sites: Vec<Option<Location>>,
    /// The symbol of what needs changing; `None` if that is how the code is built. Findings of one variant with one
    /// subject are repeats of each other.
    pub subject: Option<String>,
    pub variant: Variant,
    /// Larger is worse, among findings of one rule.
    pub weight: u64,
    /// Its kernel's time and launches in a trace.
    pub traced_weight: (u64, u64),
}

/// Names one of the different things that a lint can say.
pub type Variant = &'static str;
