//! How many waves of a kernel a SIMD holds at once, counted as `llc` 22 counts them.

use serde::Serialize;

use super::MAX_BLOCK_SIZE;
use super::device::Generation;
use crate::program::Figures;
use crate::target::Hardware;

/// In a CU, or in a WGP on RDNA.
const SIMDS: u32 = 4;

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
        hardware: &Hardware,
        lds_bytes: u64,
        block_size: Option<u32>,
    ) -> Option<Self> {
        let sgprs = figures.sgprs.unwrap_or(0);
        let steps = &Generation::of(hardware).waves_by_sgprs;
        let by_sgprs = steps.iter().find(|&&(most, _)| sgprs <= most).or(steps.last());
        let waves_in = |threads: u32| threads.clamp(1, MAX_BLOCK_SIZE).div_ceil(figures.wave_size.max(1));
        let largest = waves_in(block_size.or(figures.max_block_size).unwrap_or(MAX_BLOCK_SIZE));
        let by_groups = |lds_bytes| {
            waves_by_groups(figures, hardware, (block_size.map_or(1, waves_in), largest), lds_bytes)
        };
        let limits = [
            (hardware.waves_per_simd, Limiter::Hardware),
            (waves_by_vgprs(figures, hardware)?, Limiter::Vgprs),
            (by_sgprs.map_or(u32::MAX, |&(_, waves)| waves), Limiter::Sgprs),
            (by_groups(0), Limiter::BlockSize),
            (by_groups(lds_bytes), Limiter::Lds),
        ];
        let (waves, limited_by) = limits.into_iter().min_by_key(|&(waves, _)| waves)?;
        Some(Self { waves: waves.max(1), limited_by })
    }
}

/// The most threads whose waves all have room for their VGPRs at once, as a work-group's must.
pub fn largest_block(figures: &Figures, hardware: &Hardware) -> Option<u32> {
    let waves = waves_by_vgprs(figures, hardware)?.saturating_mul(simds(figures, hardware));
    Some(waves.saturating_mul(figures.wave_size))
}

/// The VGPRs that each lane can have if a block of `threads` must fit.
pub fn vgpr_budget(figures: &Figures, hardware: &Hardware, threads: u32) -> u32 {
    let waves = threads.div_ceil(figures.wave_size.max(1)).div_ceil(simds(figures, hardware)).max(1);
    let granule = hardware.vgpr_granule(figures.wave_size);
    (hardware.vgprs_per_simd(figures.wave_size) / waves / granule * granule).min(hardware.addressable_vgprs)
}

/// The note's count already holds the AGPRs. The descriptor's can be larger, to enforce a wave limit.
fn waves_by_vgprs(figures: &Figures, hardware: &Hardware) -> Option<u32> {
    let granule = hardware.vgpr_granule(figures.wave_size);
    let vgprs = figures.vgprs.max(figures.reserved_vgprs)?.max(1);
    Some(hardware.vgprs_per_simd(figures.wave_size) / granule / vgprs.div_ceil(granule))
}

/// Only whole work-groups are resident. Like `llc`, this tries the two ends of the range of their waves.
fn waves_by_groups(
    figures: &Figures,
    hardware: &Hardware,
    (fewest, most): (u32, u32),
    lds_bytes: u64,
) -> u32 {
    let simds = simds(figures, hardware);
    let (share, slots) = (SIMDS / simds, hardware.waves_per_simd * simds);
    let pool = (hardware.lds_pool_bytes / u64::from(share)).max(hardware.lds_bytes);
    let groups = |waves: u32| {
        let barriers = if waves > 1 { Generation::of(hardware).barriers / share } else { u32::MAX };
        (slots / waves).min(barriers).min(u32::try_from(pool / lds_bytes.max(1)).unwrap_or(u32::MAX))
    };
    let (small_groups, in_large_groups) = (groups(fewest), groups(most) * most);
    let waves = match in_large_groups >= small_groups * fewest {
        true => in_large_groups,
        // As many groups as the smallest size allows, each grown to fill the slots that are left.
        false => small_groups * (slots / small_groups).min(most),
    };
    waves.div_ceil(simds)
}

/// A work-group spreads over the two CUs of a WGP, unless it is confined to one.
fn simds(figures: &Figures, hardware: &Hardware) -> u32 {
    let has_wgps = hardware.lds_pool_bytes > hardware.lds_bytes;
    if has_wgps && figures.cu_mode { SIMDS / 2 } else { SIMDS }
}
