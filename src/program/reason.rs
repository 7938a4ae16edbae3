//! Why a stack object is not kept in registers.

use serde::{Deserialize, Serialize};

use super::Location;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Reason {
    pub kind: ReasonKind,
    /// The use to blame.
    pub location: Option<Location>,
    /// The callee that is given its address, if that is known.
    pub callee: Option<String>,
    /// What keeps the back end from promoting it all the same, if it looked at it.
    pub obstacle: Option<Obstacle>,
}

/// Where several hold, the first is given.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReasonKind {
    Unoptimized,
    /// Only a path that ends in a trap uses it.
    TrapPath,
    Volatile,
    PassedToCall,
    AddressEscapes,
    NeverRead,
    RuntimeIndex,
    TooLarge,
    /// Every access is at a constant offset, but no pass has split it into values.
    NotSplit,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Obstacle {
    /// This release keeps at most this many bytes in registers here.
    Size(u64),
    /// Other arrays have taken the registers that are set aside for arrays.
    Budget,
    /// It is not used as a plain array of numbers.
    Shape,
}

impl Reason {
    pub fn of(kind: ReasonKind) -> Self {
        Self { kind, location: None, callee: None, obstacle: None }
    }
}
