//! How many waves of a kernel a SIMD holds at once, and what limits that.

use serde::Serialize;

use super::device::Generation;
use super::kernel::Block;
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

/// The waves per SIMD with blocks of one size.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct BlockOccupancy {
    pub threads: u32,
    pub waves: u32,
}

impl Occupancy {
    /// At most a quarter of what the processor holds.
    pub fn is_low(&self, hardware: &Hardware) -> bool {
        self.waves * 4 <= hardware.waves_per_simd
    }

    pub(super) fn of(figures: &Figures, hardware: &'static Hardware, block: Block) -> Option<Self> {
        let lds_bytes = block.lds_bytes;
        let unit = unit(figures, hardware);
        let largest = figures.max_block_size.unwrap_or(MAX_BLOCK_SIZE);
        let required = (figures.min_block_size == largest).then_some(largest);
        let block_size = block.threads.or(required);
        let sizes = block_size.map_or((1, largest), |threads| (threads, threads));
        // A block's waves are resident together, so room for only some of them is of no use.
        let in_blocks = |waves: u32| match block_size {
            Some(threads) => unit.waves_in_whole_groups(threads, waves),
            None => waves.max(1),
        };
        let by_lds = if lds_bytes > hardware.lds_bytes {
            0
        } else {
            unit.waves_in_groups(sizes, lds_bytes.next_multiple_of(hardware.lds_granule_bytes)).max(1)
        };
        let by_reserved_vgprs = unit.waves_with(figures.occupied_vgprs()?);
        let by_reserved = by_reserved_vgprs.min(waves_with_sgprs(figures.reserved_sgprs, hardware));
        let by_vgprs = figures.vgprs.map_or(by_reserved_vgprs, |used| unit.waves_with(used));
        // A compiler pads both kinds for one reason. SGPRs that are reserved alone were asked for by hand.
        let reason = if by_reserved_vgprs < hardware.waves_per_simd {
            reason_for_reserving(figures, unit, (1, largest), by_reserved_vgprs)
        } else {
            Limiter::Sgprs
        };
        // Of equals the first is named: what no saving can lift comes first, and what is only reserved last.
        let limits = [
            (hardware.waves_per_simd, Limiter::Hardware),
            (unit.waves_in_groups(sizes, 0), Limiter::BlockSize),
            (in_blocks(by_vgprs), Limiter::Vgprs),
            (in_blocks(waves_with_sgprs(figures.sgprs, hardware)), Limiter::Sgprs),
            (by_lds, Limiter::Lds),
            (in_blocks(by_reserved), reason),
        ];
        let (waves, limited_by) = limits.into_iter().min_by_key(|&(waves, _)| waves)?;
        Some(Self { waves, limited_by })
    }
}

fn waves_with_sgprs(sgprs: Option<u32>, hardware: &Hardware) -> u32 {
    let steps = &Generation::of(hardware).waves_by_sgprs;
    let step = steps.iter().find(|&&(most, _)| sgprs.unwrap_or(0) <= most).or(steps.last());
    step.map_or(hardware.waves_per_simd, |&(_, waves)| waves)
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
