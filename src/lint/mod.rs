//! Findings about kernels, each with a cause and a remedy.

use serde::{Deserialize, Serialize};

use crate::program::Location;
use crate::target::Target;

#[derive(Debug, Clone, Default, Deserialize)]
pub struct Settings {}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Note,
    Warning,
    Error,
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
    pub message: String,
    pub remedy: String,
    pub location: Option<Location>,
    /// Symbols from the kernel down.
    pub path: Vec<String>,
}
