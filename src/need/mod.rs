//! The *needed* figure: how deep the stack can really get.

use serde::{Deserialize, Serialize};

/// What only the user knows: indirect-call targets, recursion depths, frames of external functions.
#[derive(Debug, Clone, Default, Deserialize)]
pub struct Facts {}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Needed {
    pub bytes: u64,
    pub bound: Bound,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Bound {
    Exact,
    Estimate,
    #[default]
    AtLeast,
}
