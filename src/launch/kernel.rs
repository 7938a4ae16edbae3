//! How one kernel is launched, and what follows from that.

use super::device::{Device, DeviceScratch};
use super::{BlockOccupancy, Grant, Launches, Occupancy, Runtime};
use crate::containers::TritonLaunch;
use crate::program::Figures;
use crate::target::{Hardware, MAX_BLOCK_SIZE};

#[derive(Debug, Clone, Copy, Default)]
pub struct Launch {
    pub runtime: Runtime,
    /// The named device, if it runs this kernel.
    pub(super) device: Option<Device>,
    pub stack_limit: Option<u64>,
    /// The largest, if a trace has several.
    pub block_size: Option<u32>,
    /// The code works with no other size, although its metadata does not say so.
    pub(super) is_block_size_fixed: bool,
    /// `None` where it is not known.
    pub dynamic_lds: Option<u64>,
    /// Of a trace's launches, the block that gives the fewest waves.
    pub(super) traced_block: Option<Block>,
    /// The least stack that a trace shows.
    pub(super) traced_grant: Option<u64>,
}

/// What occupancy depends on, beside registers.
#[derive(Debug, Clone, Copy)]
pub(super) struct Block {
    /// `None` if it may be any size that the kernel allows.
    pub threads: Option<u32>,
    pub lds_bytes: u64,
}

impl Launch {
    /// Triton launches with what it recorded, so no setting can lower that.
    pub fn by_triton(self, triton: &TritonLaunch, wave_size: u32) -> Self {
        let threads = triton.configuration.num_warps.map(|waves| waves.saturating_mul(wave_size));
        Self {
            block_size: threads.or(self.block_size),
            is_block_size_fixed: threads.is_some(),
            dynamic_lds: self.dynamic_lds.max(Some(triton.shared)),
            ..self
        }
    }

    /// The worst of the launches that really happened. What a trace shows wins over any setting.
    pub fn as_traced(self, launches: &Launches, reported: &Figures, hardware: &'static Hardware) -> Self {
        let untraced_lds_bytes = self.lds_bytes(reported);
        let blocks = launches.lds_by_block_size.iter().map(|(&threads, lds_bytes)| Block {
            threads: Some(threads),
            lds_bytes: lds_bytes.unwrap_or(untraced_lds_bytes).max(reported.lds_bytes),
        });
        let mut sizes = launches.lds_by_block_size.keys().copied();
        let too_small = sizes.clone().find(|&threads| threads < reported.min_block_size);
        let added_lds = launches.lds_bytes().map(|total| total.saturating_sub(reported.lds_bytes));
        Self {
            block_size: too_small.or(sizes.next_back()).or(self.block_size),
            dynamic_lds: added_lds.or(self.dynamic_lds),
            traced_block: blocks
                .min_by_key(|&block| Occupancy::of(reported, hardware, block).map(|found| found.waves)),
            traced_grant: launches.granted_bytes,
            ..self
        }
    }

    pub fn grant(&self, reported: &Figures, hardware: &Hardware) -> Grant {
        match self.traced_grant {
            Some(bytes) if reported.has_dynamic_stack() => Grant::traced(bytes, reported),
            _ => self.runtime.grant(reported, hardware, self.stack_limit),
        }
    }

    pub fn has_traced_grant(&self) -> bool {
        self.traced_grant.is_some()
    }

    pub fn device_scratch(&self, bytes_per_lane: u64, wave_size: u32) -> Option<DeviceScratch> {
        self.device.map(|device| device.scratch(bytes_per_lane, wave_size, self.runtime))
    }

    /// The kernel's LDS and the launch's together, as far as that is known.
    pub fn lds_bytes(&self, reported: &Figures) -> u64 {
        reported.lds_bytes.saturating_add(self.dynamic_lds.unwrap_or(0))
    }

    /// The block behind its occupancy.
    pub(super) fn block(&self, reported: &Figures) -> Block {
        self.traced_block.unwrap_or(Block { threads: self.block_size, lds_bytes: self.lds_bytes(reported) })
    }

    /// `None` where registers are not known.
    pub fn occupancy(&self, reported: &Figures, hardware: &'static Hardware) -> Option<Occupancy> {
        Occupancy::of(reported, hardware, self.block(reported))
    }

    /// For each number of waves in a block that can be launched. `None` where registers are not known.
    pub fn occupancy_by_block_size(
        &self,
        reported: &Figures,
        hardware: &'static Hardware,
    ) -> Option<Vec<BlockOccupancy>> {
        let (smallest, largest) = match self.block_size {
            Some(threads) if self.is_block_size_fixed => (threads, threads),
            _ => (reported.min_block_size, reported.max_block_size.unwrap_or(MAX_BLOCK_SIZE)),
        };
        let largest = largest.clamp(1, MAX_BLOCK_SIZE);
        let wave_size = reported.wave_size.max(1);
        let mut sizes = Vec::new();
        for waves_in_block in 1..=largest.div_ceil(wave_size) {
            let threads = (waves_in_block * wave_size).min(largest);
            let block = Block { threads: Some(threads), ..self.block(reported) };
            let waves = Occupancy::of(reported, hardware, block)?.waves;
            if threads >= smallest && waves > 0 {
                sizes.push(BlockOccupancy { threads, waves });
            }
        }
        Some(sizes)
    }
}
