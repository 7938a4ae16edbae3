//! Baselines, and the changes between two builds.

use serde::Deserialize;

#[derive(Debug, Clone, Default, Deserialize)]
pub struct Settings {}
