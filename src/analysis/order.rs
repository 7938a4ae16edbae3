//! The orders in which kernels can be listed.

use std::cmp::Reverse;

use super::Kernel;
use crate::names::short_name;

/// Each puts the kernel first that deserves most attention.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Order {
    Worst,
    Name,
    Scratch,
    Needed,
    Lds,
    Vgprs,
    Spills,
    Waves,
}

impl Order {
    pub(super) fn sort<T>(self, rows: &mut [(T, &Kernel)]) {
        let amount = |kernel: &Kernel| match self {
            Self::Worst | Self::Name => None,
            Self::Scratch => Some(kernel.reported.scratch_bytes),
            Self::Needed => Some(kernel.needed.bytes),
            Self::Lds => Some(kernel.lds_bytes()),
            Self::Vgprs => kernel.reported.vgprs.map(u64::from),
            Self::Spills => kernel.all_vgpr_spills(),
            Self::Waves => kernel.occupancy.map(|waves| u64::MAX - u64::from(waves)),
        };
        match self {
            Self::Name => rows.sort_by_cached_key(|(_, kernel)| short_name(&kernel.name).into_owned()),
            _ => rows.sort_by_cached_key(|(_, kernel)| Reverse((amount(kernel), kernel.severity()))),
        }
    }
}
