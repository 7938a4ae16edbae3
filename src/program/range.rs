//! How far a predicted size can be from the compiler's.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Location;
use crate::support::quantity::Tolerance;

/// In bytes. The default holds any size.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SizeRange {
    #[serde(rename = "scratch_least_bytes")]
    pub least: u64,
    /// `None` if there is no bound.
    #[serde(rename = "scratch_most_bytes")]
    pub most: Option<u64>,
}

impl SizeRange {
    pub fn exactly(bytes: u64) -> Self {
        Self { least: bytes, most: Some(bytes) }
    }

    /// What lies within [`Tolerance::CLOSE`] of `bytes`.
    pub fn close_to(bytes: u64) -> Self {
        let margin = Tolerance::CLOSE.margin(bytes);
        Self { least: bytes.saturating_sub(margin), most: Some(bytes.saturating_add(margin)) }
    }

    pub fn covers(self, other: Self) -> bool {
        self.joined(other) == self
    }

    /// The narrowest that covers both.
    pub fn joined(self, other: Self) -> Self {
        Self { least: self.least.min(other.least), ..self.larger(other) }
    }

    /// Of the larger of two sizes.
    pub fn larger(self, other: Self) -> Self {
        Self {
            least: self.least.max(other.least),
            most: self.most.zip(other.most).map(|(one, two)| one.max(two)),
        }
    }

    /// Of their sum.
    pub fn plus(self, other: Self) -> Self {
        let most = self.most.zip(other.most).map(|(one, two)| one.saturating_add(two));
        Self { least: self.least.saturating_add(other.least), most }
    }
}

impl fmt::Display for SizeRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.most {
            Some(most) if most == self.least => write!(f, "{most}"),
            Some(most) => write!(f, "{} to {most}", self.least),
            None => write!(f, "{} or more", self.least),
        }
    }
}

/// Whether a predicted kernel will spill vector registers to scratch.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum SpillRisk {
    /// Its values fit in its registers with room to spare.
    #[default]
    None,
    /// They come close enough for scheduling to decide.
    Possible,
    /// They probably do not fit.
    Likely,
}

impl SpillRisk {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Possible => "possible",
            Self::Likely => "likely",
        }
    }
}

/// What IR shows of a function that may spill.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PressurePeak {
    pub risk: SpillRisk,
    /// The most values that it holds in vector registers at once, if they could be counted, and where.
    pub live_vgprs: Option<u32>,
    pub location: Option<Location>,
    /// The inlined function that this place lies in.
    pub inlined: Option<String>,
    /// Something in it whose registers and stack slots the model cannot count, as IR writes it.
    pub uncounted: Option<String>,
    /// The VGPRs and AGPRs that it may use.
    pub budget: u32,
}
