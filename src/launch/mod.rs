//! The *granted* figure, hardware limits and occupancy.

use serde::Deserialize;

/// How kernels will be launched.
#[derive(Debug, Clone, Default, clap::Args, Deserialize)]
#[group(id = "launch")]
pub struct Settings {}

impl Settings {
    /// These settings, with `fallback`'s where they are unset.
    pub fn or(self, _fallback: &Self) -> Self {
        self
    }
}
