//! How many waves of a kernel a SIMD holds at once, and what limits that.

use serde::Serialize;

use super::device::Generation;
use crate::program::Figures;
use crate::target::{ComputeUnit, Hardware, MAX_BLOCK_SIZE};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Occupancy {
    pub waves: u32,
    pub limited_by: Limiter,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Limiter {
    /// Nothing of the kernel's: this is all that the processor holds.
    Hardware,
    Vgprs,
    Sgprs,
    BlockSize,
    Lds,
}

impl Occupancy {
    /// Without a `block_size`, the kernel may be launched with any that it allows.
    pub(super) fn of(
        figures: &Figures,
        hardware: &'static Hardware,
        lds_bytes: u64,
        block_size: Option<u32>,
    ) -> Option<Self> {
        let sgprs = figures.sgprs.unwrap_or(0);
        let steps = &Generation::of(hardware).waves_by_sgprs;
        let by_sgprs = steps.iter().find(|&&(most, _)| sgprs <= most).or(steps.last());
        let unit = unit(figures, hardware);
        let largest = block_size.or(figures.max_block_size).unwrap_or(MAX_BLOCK_SIZE);
        let by_groups = |lds_bytes| unit.waves_in_groups((block_size.unwrap_or(1), largest), lds_bytes);
        let limits = [
            (hardware.waves_per_simd, Limiter::Hardware),
            (unit.waves_with(figures.occupied_vgprs()?), Limiter::Vgprs),
            (by_sgprs.map_or(u32::MAX, |&(_, waves)| waves), Limiter::Sgprs),
            (by_groups(0), Limiter::BlockSize),
            (if lds_bytes > hardware.lds_bytes { 0 } else { by_groups(lds_bytes) }, Limiter::Lds),
        ];
        let (waves, limited_by) = limits.into_iter().min_by_key(|&(waves, _)| waves)?;
        // A block that cannot be launched at all has no waves.
        let is_launchable = lds_bytes <= hardware.lds_bytes;
        Some(Self { waves: if is_launchable { waves.max(1) } else { 0 }, limited_by })
    }
}

/// The most threads whose waves all have room for their VGPRs at once, as a work-group's must.
pub fn largest_block(figures: &Figures, hardware: &'static Hardware) -> Option<u32> {
    let unit = unit(figures, hardware);
    Some((unit.waves_with(figures.occupied_vgprs()?) * unit.simds()).saturating_mul(figures.wave_size))
}

/// The VGPRs that each lane can have if a block of `threads` must fit.
pub fn vgpr_budget(figures: &Figures, hardware: &'static Hardware, threads: u32) -> u32 {
    let unit = unit(figures, hardware);
    unit.vgprs_at(unit.waves_per_simd_for(threads))
}

fn unit(figures: &Figures, hardware: &'static Hardware) -> ComputeUnit {
    ComputeUnit::new(hardware, figures.wave_size, figures.cu_mode)
}
