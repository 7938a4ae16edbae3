//! The figures that can be gated.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

use crate::analysis::Count;
use crate::support::phrase::unknown;
use crate::support::serde_from_str::read_as_typed;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Metric {
    DynamicStack,
    Scratch,
    VgprSpills,
    Lds,
    Vgprs,
    Agprs,
    Sgprs,
    Occupancy,
    SgprSpills,
}

impl Metric {
    pub const ALL: [Self; 9] = [
        Self::DynamicStack,
        Self::Scratch,
        Self::VgprSpills,
        Self::Lds,
        Self::Vgprs,
        Self::Agprs,
        Self::Sgprs,
        Self::Occupancy,
        Self::SgprSpills,
    ];

    /// Its name in settings and baselines, its JSON key, and what a sentence calls it.
    fn spellings(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::DynamicStack => ("dynamic-stack", "dynamic_stack", "dynamic stack"),
            Self::Scratch => ("scratch", "scratch_bytes", "scratch"),
            Self::VgprSpills => ("vgpr-spills", "vgpr_spills", "VGPR spills"),
            Self::Lds => ("lds", "lds_bytes", "LDS"),
            Self::Vgprs => ("vgprs", "vgprs", "VGPRs"),
            Self::Agprs => ("agprs", "agprs", "AGPRs"),
            Self::Sgprs => ("sgprs", "sgprs", "SGPRs"),
            Self::Occupancy => ("occupancy", "occupancy", "occupancy"),
            Self::SgprSpills => ("sgpr-spills", "sgpr_spills", "SGPR spills"),
        }
    }

    pub fn name(self) -> &'static str {
        self.spellings().0
    }

    pub fn key(self) -> &'static str {
        self.spellings().1
    }

    /// Whether it is gated, and so recorded, without being asked for.
    pub fn is_default(self) -> bool {
        matches!(self, Self::DynamicStack | Self::Scratch | Self::VgprSpills)
    }

    /// What follows an amount of it.
    pub fn unit(self) -> &'static str {
        match self {
            Self::Scratch | Self::Lds => " bytes",
            Self::Occupancy => " waves",
            _ => "",
        }
    }
}

impl From<Count> for Metric {
    fn from(count: Count) -> Self {
        match count {
            Count::Vgprs => Self::Vgprs,
            Count::Agprs => Self::Agprs,
            Count::Sgprs => Self::Sgprs,
            Count::VgprSpills => Self::VgprSpills,
            Count::SgprSpills => Self::SgprSpills,
            Count::Occupancy => Self::Occupancy,
        }
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.spellings().2)
    }
}

impl FromStr for Metric {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let typed = text.trim().to_lowercase();
        let found = Self::ALL.into_iter().find(|metric| typed == metric.name() || typed == metric.key());
        found.ok_or_else(|| unknown("metric", text, &Self::ALL.map(Self::name)))
    }
}

impl Serialize for Metric {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.serialize_str(self.key())
    }
}

read_as_typed!(Metric);
