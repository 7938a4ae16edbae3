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
    /// The compiler reserved registers that it does not use, to keep to a largest number of waves.
    WavesPerEu,
}

impl Occupancy {
    /// Without a `block_size`, the kernel may be launched with any that it allows.
    pub(super) fn of(
        figures: &Figures,
        hardware: &'static Hardware,
        lds_bytes: u64,
        block_size: Option<u32>,
    ) -> Option<Self> {
        let sgpr_steps = &Generation::of(hardware).waves_by_sgprs;
        let by_sgprs = |count: Option<u32>| {
            let step = sgpr_steps.iter().find(|&&(most, _)| count.unwrap_or(0) <= most).or(sgpr_steps.last());
            step.map_or(u32::MAX, |&(_, waves)| waves)
        };
        let unit = unit(figures, hardware);
        let declared = (1, figures.max_block_size.unwrap_or(MAX_BLOCK_SIZE));
        let sizes = block_size.map_or(declared, |threads| (threads, threads));
        let by_lds = if lds_bytes > hardware.lds_bytes {
            0
        } else {
            unit.waves_in_groups(sizes, lds_bytes.next_multiple_of(hardware.lds_granule_bytes))
        };
        let by_reserved = unit.waves_with(figures.occupied_vgprs()?);
        // A compiler pads both kinds for one reason. SGPRs that are reserved alone were asked for by hand.
        let reason = if by_reserved < hardware.waves_per_simd {
            reason_for_reserving(figures, unit, declared, by_reserved)
        } else {
            Limiter::Sgprs
        };
        // Of equals the first is named, so registers that are only reserved come last.
        let limits = [
            (hardware.waves_per_simd, Limiter::Hardware),
            (figures.vgprs.map_or(by_reserved, |used| unit.waves_with(used)), Limiter::Vgprs),
            (by_sgprs(figures.sgprs), Limiter::Sgprs),
            (unit.waves_in_groups(sizes, 0), Limiter::BlockSize),
            (by_lds, Limiter::Lds),
            (by_reserved.min(by_sgprs(figures.reserved_sgprs)), reason),
        ];
        let (waves, limited_by) = limits.into_iter().min_by_key(|&(waves, _)| waves)?;
        // A block that cannot be launched at all has no waves.
        let is_launchable = lds_bytes <= hardware.lds_bytes;
        Some(Self { waves: if is_launchable { waves.max(1) } else { 0 }, limited_by })
    }
}

/// The compiler pads a kernel's VGPRs up to the most waves that it expects to run, which is then `waves`.
fn reason_for_reserving(figures: &Figures, unit: ComputeUnit, declared: (u32, u32), waves: u32) -> Limiter {
    let allows_no_more = |lds_bytes| {
        [declared, (declared.1, declared.1)]
            .into_iter()
            .any(|sizes| unit.waves_in_groups(sizes, lds_bytes) == waves)
    };
    if allows_no_more(0) {
        Limiter::BlockSize
    } else if allows_no_more(figures.lds_bytes) {
        Limiter::Lds
    } else {
        Limiter::WavesPerEu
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
