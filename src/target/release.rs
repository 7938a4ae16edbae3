//! The named behaviours of each LLVM release, from `rules/releases.toml`.

use std::sync::LazyLock;

use serde::Deserialize;

static RELEASES: LazyLock<Vec<Release>> =
    LazyLock::new(|| super::rows::inherited(include_str!("../../rules/releases.toml"), "release"));

/// How one release's back end behaves. The table documents the fields.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Release {
    pub number: u32,
    pub default_cov: u32,
    pub covs: Vec<u32>,
    pub cov_flag: CovFlag,
    pub external_call_bytes: u64,
    pub dynamic_alloca_bytes: u64,
    pub guesses_end_with_cov5: bool,
    pub lds_forces_inlining: LdsInlining,
    pub lds_through_escaped_callees: bool,
    pub flat_scratch_init: FlatScratchRule,
    pub agpr_attribute: AgprAttribute,
    pub keeps_own_work_group_size: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CovFlag {
    Ignored,
    OldName,
    EitherName,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum LdsInlining {
    AbortsOnNoinline,
    Always,
    DynamicOnly,
    Never,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FlatScratchRule {
    FlatScratchAttribute,
    CallsOrStackObjects,
    UnlessDenied,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AgprAttribute {
    None,
    NoAgpr,
    AllocZero,
    AllocCount,
}

impl Release {
    /// The row for `number`; for a release without one, the latest before it or else the oldest.
    pub fn nearest(number: u32) -> &'static Self {
        RELEASES.iter().rfind(|release| release.number <= number).unwrap_or(&RELEASES[0])
    }
}
