//! What a function's machine code shows of its use of scratch and of registers.

use serde::{Deserialize, Serialize};

use super::Location;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Inspection {
    /// Deepest loops first.
    pub accesses: Vec<ScratchAccess>,
    /// By source line. `None` unless it was asked for and the code is understood.
    pub pressure: Option<Vec<LinePressure>>,
    /// Largest group first.
    pub spilled_values: Vec<SpilledValues>,
    /// Likewise for a kernel's SGPRs, which go to the lanes of a VGPR.
    pub spilled_scalars: Vec<SpilledValues>,
    /// The places that make spilled VGPRs, and those that they are inlined into, each with how many.
    pub spill_sources: Vec<(Location, u32)>,
    pub premature_spill: Option<PrematureSpill>,
}

/// The spilled registers whose values are of one kind, and live long for one reason.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SpilledValues {
    pub registers: u32,
    pub holds: Holds,
    pub kept: Kept,
    /// The line on which most of them are made.
    pub location: Option<Location>,
}

/// What a spilled value is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Holds {
    /// A literal.
    Constant,
    /// It is computed, and then used to reach memory.
    Address,
    /// It comes from memory.
    Loaded,
    /// Any other result.
    Computed,
    /// An argument, or a value that could not be followed.
    Unknown,
}

/// Why a spilled value lives so long.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kept {
    /// It is made before a loop and used in it.
    Hoisted,
    /// A call lies between its store and its reload.
    AcrossCall,
    /// Each round of a loop hands it to the next.
    LoopCarried,
    /// It waits for code that comes later.
    UntilLaterUse,
    /// No reload of it was found.
    Unknown,
}

/// Registers that are stored to scratch while a load is still filling them. The places are those of the first.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PrematureSpill {
    pub registers: u32,
    pub load: Option<Location>,
    /// In bytes from the function's start. Assembly does not tell.
    pub load_offset: Option<u32>,
    pub store_offset: Option<u32>,
}

/// The scratch instructions of one kind that share a place and a loop depth.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ScratchAccess {
    /// The innermost, as the line table has it.
    pub location: Option<Location>,
    /// Where there is none, the nearest in the same loop.
    pub near: Option<Location>,
    /// The line of the function itself, if either of those was inlined into it.
    pub inlined_at: Option<Location>,
    /// Of the first, in bytes from the function's start. Assembly does not tell.
    pub offset: Option<u32>,
    pub loop_depth: u32,
    pub kind: AccessKind,
    pub loads: u32,
    pub stores: u32,
    pub stored_registers: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AccessKind {
    Spill,
    Object,
    SavedRegister,
    Unknown,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LinePressure {
    /// Without a column. `None` stands for all the code that has no line.
    pub location: Option<Location>,
    /// The most at any of its instructions, AGPRs included.
    pub live_vgprs: u32,
}

impl Inspection {
    pub fn spills(&self) -> impl Iterator<Item = &ScratchAccess> {
        self.accesses.iter().filter(|access| access.kind == AccessKind::Spill)
    }

    /// How many registers its instructions spill to memory.
    pub fn spilled_registers(&self) -> u32 {
        self.spills().map(|access| access.stored_registers).fold(0, u32::saturating_add)
    }
}

impl ScratchAccess {
    /// The line to show people.
    pub fn place(&self) -> Option<&Location> {
        self.location.as_ref().or(self.near.as_ref())
    }
}

impl AccessKind {
    pub fn word(self) -> &'static str {
        match self {
            Self::Spill => "spill",
            Self::Object => "object",
            Self::SavedRegister => "saved register",
            Self::Unknown => "unknown",
        }
    }
}
