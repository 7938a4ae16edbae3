//! A count of registers that is known only roughly.
//!
//! Upstream: none. The back end counts exactly.

use crate::program::SpillRisk;

/// A number of 32-bit registers.
#[derive(Debug, Clone, Copy, Default)]
pub struct Words {
    pub least: u32,
    pub likely: u32,
    pub most: u32,
}

impl Words {
    pub fn beyond(self, room: u32) -> Self {
        let [least, likely, most] =
            [self.least, self.likely, self.most].map(|words| words.saturating_sub(room));
        Self { least, likely, most }
    }

    pub fn at_most(self, limit: u32) -> Self {
        Self { least: self.least.min(limit), likely: self.likely.min(limit), most: self.most.min(limit) }
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            least: self.least + other.least,
            likely: self.likely + other.likely,
            most: self.most + other.most,
        }
    }

    pub fn max(self, other: Self) -> Self {
        Self {
            least: self.least.max(other.least),
            likely: self.likely.max(other.likely),
            most: self.most.max(other.most),
        }
    }

    pub fn risk(self) -> SpillRisk {
        match (self.likely, self.most) {
            (1.., _) => SpillRisk::Likely,
            (0, 1..) => SpillRisk::Possible,
            (0, 0) => SpillRisk::None,
        }
    }
}
