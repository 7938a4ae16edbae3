//! A function's own stack frame, and how sure its size is.

use serde::{Deserialize, Serialize};

use super::SizeRange;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    pub size: FrameSize,
    /// What is known to be in it. The rest of the size is padding, or unexplained.
    pub parts: FrameParts,
}

/// Offsets stop growing here, far above any limit, so that no input can make them wrap.
const LARGEST_OFFSET: u64 = 1 << 48;

/// Where something ends that is placed at or after `offset`.
pub fn place(offset: u64, bytes: u64, align: u64) -> u64 {
    offset.next_multiple_of(align).saturating_add(bytes).min(LARGEST_OFFSET)
}

/// Bytes per lane, without callees and without dynamic allocas.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum FrameSize {
    /// What the compiler gives it, or must give it.
    Exact(u64),
    /// Laid out from IR; register allocation can still change it, within this range.
    Estimate(u64, SizeRange),
    /// Machine code that shows no size, which still lies within these bounds.
    Between { least: u64, most: Option<u64> },
    /// Defined elsewhere, or not laid out yet.
    #[default]
    Unknown,
}

impl FrameSize {
    /// The size, or the least it can be.
    pub fn bytes(self) -> u64 {
        match self {
            Self::Exact(bytes) | Self::Estimate(bytes, _) | Self::Between { least: bytes, .. } => bytes,
            Self::Unknown => 0,
        }
    }

    pub fn range(self) -> SizeRange {
        match self {
            Self::Exact(bytes) => SizeRange::exactly(bytes),
            Self::Estimate(_, range) => range,
            Self::Between { least, most } => SizeRange { least, most },
            Self::Unknown => SizeRange::default(),
        }
    }

    /// How much smaller than [`Self::bytes`] it can turn out.
    pub fn possible_shortfall(self) -> u64 {
        self.bytes().saturating_sub(self.range().least)
    }

    pub fn is_zero(self) -> bool {
        matches!(self, Self::Exact(0) | Self::Estimate(0, _))
    }

    pub fn is_exact(self) -> bool {
        matches!(self, Self::Exact(_))
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FrameParts {
    pub allocas: u64,
    pub stack_arguments: u64,
    pub saved_registers: u64,
    pub spills: u64,
    /// The slot that the back end reserves in case it must free a register.
    pub emergency_slot: u64,
}

impl FrameParts {
    pub fn sum(&self) -> u64 {
        let parts =
            [self.allocas, self.stack_arguments, self.saved_registers, self.spills, self.emergency_slot];
        parts.into_iter().fold(0, u64::saturating_add)
    }
}
