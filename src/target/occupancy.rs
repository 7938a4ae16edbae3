//! How many waves fit on the hardware that a work-group runs on.

use super::{Hardware, MAX_BLOCK_SIZE};

/// In a CU, or in a WGP on RDNA.
const SIMDS: u32 = 4;
/// How many work-groups of more than one wave a CU can hold.
pub const BARRIERS_PER_CU: u32 = 16;

/// What a kernel's work-groups share: a CU, or on RDNA a WGP of two CUs unless they are confined to one.
#[derive(Clone, Copy)]
pub struct ComputeUnit {
    hardware: &'static Hardware,
    wave_size: u32,
    is_half: bool,
    lds_pool_bytes: u64,
}

impl ComputeUnit {
    pub fn new(hardware: &'static Hardware, wave_size: u32, cu_mode: bool) -> Self {
        let is_half = hardware.has_work_group_processors && cu_mode;
        Self { hardware, wave_size: wave_size.max(1), is_half, lds_pool_bytes: hardware.lds_pool_bytes }
    }

    /// LLVM takes a CU to have only the LDS that one work-group can address, which is half of gfx6's.
    pub fn as_llvm_counts(self) -> Self {
        if self.hardware.has_work_group_processors {
            return self;
        }
        Self { lds_pool_bytes: self.hardware.lds_bytes, ..self }
    }

    pub fn simds(self) -> u32 {
        if self.is_half { SIMDS / 2 } else { SIMDS }
    }

    pub fn lds_bytes(self) -> u64 {
        self.lds_pool_bytes / if self.is_half { 2 } else { 1 }
    }

    pub fn waves_in(self, threads: u32) -> u32 {
        threads.clamp(1, MAX_BLOCK_SIZE).div_ceil(self.wave_size)
    }

    /// The waves that each SIMD must hold for one work-group to run.
    pub fn waves_per_simd_for(self, threads: u32) -> u32 {
        self.waves_in(threads).div_ceil(self.simds())
    }

    /// The VGPRs that each lane can have if a SIMD must hold this many waves.
    pub fn vgprs_at(self, waves: u32) -> u32 {
        let share = self.hardware.vgprs_per_simd(self.wave_size) / waves.max(1);
        (share - share % self.hardware.vgpr_granule(self.wave_size)).min(self.hardware.addressable_vgprs)
    }

    /// The waves that a SIMD has registers for.
    pub fn waves_with(self, vgprs: u32) -> u32 {
        let granule = self.hardware.vgpr_granule(self.wave_size);
        self.hardware.vgprs_per_simd(self.wave_size) / granule / vgprs.max(1).div_ceil(granule)
    }

    /// How many work-groups of this size and with this much LDS are resident at once.
    pub fn groups(self, threads: u32, lds_bytes: u64) -> u32 {
        let waves = self.waves_in(threads);
        let is_wgp = self.hardware.has_work_group_processors && !self.is_half;
        let barriers = if waves == 1 { u32::MAX } else { BARRIERS_PER_CU << u32::from(is_wgp) };
        let fitting = u32::try_from(self.lds_bytes() / lds_bytes.max(1)).unwrap_or(u32::MAX);
        (self.slots() / waves).clamp(1, barriers).min(fitting)
    }

    /// The waves per SIMD of those work-groups that fit whole, if each SIMD has room for `waves`.
    pub fn waves_in_whole_groups(self, threads: u32, waves: u32) -> u32 {
        let groups = waves * self.simds() / self.waves_in(threads);
        (groups * self.waves_in(threads)).div_ceil(self.simds())
    }

    /// The most waves per SIMD that whole work-groups give, with sizes anywhere in this range.
    pub fn waves_in_groups(self, (smallest, largest): (u32, u32), lds_bytes: u64) -> u32 {
        let waves = |threads| self.groups(threads, lds_bytes) * self.waves_in(threads);
        let resident = if waves(largest) >= waves(smallest) {
            waves(largest)
        } else {
            // As many groups as the smallest size allows, each grown to fill the slots that are left.
            let groups = self.groups(smallest, lds_bytes);
            groups * (self.slots() / groups).min(self.waves_in(largest))
        };
        resident.div_ceil(self.simds())
    }

    fn slots(self) -> u32 {
        self.hardware.waves_per_simd * self.simds()
    }
}
