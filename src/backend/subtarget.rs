//! What the back end derives from a function's attributes: work-group sizes, occupancy and budgets.

use crate::program::Function;
use crate::target::{Agprs, Hardware, LdsOccupancy, Toolchain};

pub const LARGEST_WORK_GROUP: u32 = 1024;

pub struct Subtarget<'a> {
    function: &'a Function,
    hardware: &'static Hardware,
    wave_size: u32,
    formula: LdsOccupancy,
}

impl<'a> Subtarget<'a> {
    pub fn of(function: &'a Function, toolchain: &Toolchain) -> Self {
        let formula = toolchain.release().lds_occupancy;
        Self { function, hardware: toolchain.hardware(), wave_size: toolchain.wave_size.value, formula }
    }

    pub fn feature(&self, name: &str) -> Option<bool> {
        let mut features = self.function.attribute("target-features")?.rsplit(',');
        features.find(|feature| feature.get(1..) == Some(name)).map(|feature| feature.starts_with('+'))
    }

    pub fn is_cu_mode(&self) -> bool {
        self.hardware.has_work_group_processors && self.feature("cumode") == Some(true)
    }

    pub fn uses_flat_scratch(&self) -> bool {
        self.hardware.architected_flat_scratch
            || (self.hardware.generation >= 9 && self.feature("enable-flat-scratch") == Some(true))
    }

    pub fn work_group_sizes(&self) -> (u32, u32) {
        match self.function.range_attribute("amdgpu-flat-work-group-size") {
            Some((least @ 1.., Some(most))) if least <= most && most <= LARGEST_WORK_GROUP => (least, most),
            _ => (1, LARGEST_WORK_GROUP),
        }
    }

    fn simds(&self) -> u32 {
        if self.is_cu_mode() { 2 } else { 4 }
    }

    fn waves_in(&self, work_group_size: u32) -> u32 {
        work_group_size.div_ceil(self.wave_size)
    }

    /// The waves per SIMD that the back end must allow, and that it aims for.
    fn waves_per_simd(&self, lds_bytes: u64) -> (u32, u32) {
        let hardware_most = self.hardware.waves_per_simd;
        let most = if self.formula == LdsOccupancy::SizeRangeCapped {
            self.occupancy(lds_bytes)
        } else {
            hardware_most
        };
        let least = self.waves_in(self.work_group_sizes().1).div_ceil(self.simds()).min(most);
        match self
            .function
            .range_attribute("amdgpu-waves-per-eu")
            .map(|(low, high)| (low, high.unwrap_or(hardware_most)))
        {
            Some((low, high)) if (least..=most).contains(&low) && low <= high && high <= hardware_most => {
                (low, high.min(most))
            }
            _ => (least, most),
        }
    }

    /// The vector registers that still let the least number of waves run.
    pub fn vgprs_for_occupancy(&self, lds_bytes: u64) -> u32 {
        let share = self.hardware.vgprs_per_simd(self.wave_size) / self.waves_per_simd(lds_bytes).0;
        (share - share % self.hardware.vgpr_granule(self.wave_size)).min(self.hardware.addressable_vgprs)
    }

    /// The VGPRs that register allocation can count on, at the least.
    pub fn allocatable_vgprs(&self) -> u32 {
        let all = self.vgprs_for_occupancy(0);
        let own = if self.hardware.agprs == Agprs::Unified { all / 2 } else { all };
        let stated = self
            .function
            .range_attribute("amdgpu-num-vgpr")
            .map(|(count, _)| count)
            .filter(|&count| count > 0);
        own.min(stated.unwrap_or(own))
    }

    /// The VGPRs and AGPRs together: past these, values spill to memory.
    pub fn vector_registers(&self) -> u32 {
        self.allocatable_vgprs() * if self.hardware.agprs == Agprs::None { 1 } else { 2 }
    }

    fn lds_pool(&self) -> u64 {
        let is_whole =
            !self.is_cu_mode() && !matches!(self.formula, LdsOccupancy::Linear | LdsOccupancy::WavesPerCu);
        if is_whole { self.hardware.lds_pool_bytes } else { self.hardware.lds_bytes }
    }

    fn groups_per_cu(&self, work_group_size: u32) -> u32 {
        let (slots, barriers) = match self.formula {
            LdsOccupancy::Linear | LdsOccupancy::WavesPerCu => (40, 16),
            _ => (
                self.hardware.waves_per_simd * self.simds(),
                if self.hardware.has_work_group_processors && !self.is_cu_mode() { 32 } else { 16 },
            ),
        };
        match self.waves_in(work_group_size) {
            1 => slots,
            waves => (slots / waves).clamp(1, barriers),
        }
    }

    /// The most waves per SIMD that a kernel with this much LDS can have.
    fn occupancy(&self, lds_bytes: u64) -> u32 {
        let (smallest, largest) = self.work_group_sizes();
        let most = self.hardware.waves_per_simd;
        let fitting = (self.lds_pool() / lds_bytes.max(1)) as u32;
        let groups = |size: u32| self.groups_per_cu(size).min(fitting);
        let waves = |size: u32| groups(size) * self.waves_in(size);
        let per_simd = match self.formula {
            LdsOccupancy::Linear => {
                (self.lds_pool() * u64::from(most)
                    / u64::from(self.groups_per_cu(largest))
                    / lds_bytes.max(1)) as u32
            }
            LdsOccupancy::WavesPerCu => waves(largest),
            LdsOccupancy::WavesPerSimd => waves(largest).div_ceil(self.simds()),
            _ if waves(largest) >= waves(smallest) => waves(largest).div_ceil(self.simds()),
            _ => {
                // Between the two ends, a size may fill the slots that the smallest leaves over.
                let spare = (most * self.simds()).saturating_sub(waves(smallest)) / groups(smallest);
                let growth = spare.min(self.waves_in(largest) - self.waves_in(smallest));
                (waves(smallest) + groups(smallest) * growth).div_ceil(self.simds())
            }
        };
        per_simd.clamp(1, most)
    }

    /// How much LDS a kernel that uses `lds_bytes` can have without losing occupancy.
    pub fn lds_allowance(&self, lds_bytes: u64) -> u64 {
        let largest = self.work_group_sizes().1;
        let waves = self.occupancy(lds_bytes).min(self.waves_per_simd(lds_bytes).1);
        match self.formula {
            LdsOccupancy::Linear | LdsOccupancy::WavesPerCu if waves == 1 => self.lds_pool(),
            LdsOccupancy::Linear | LdsOccupancy::WavesPerCu => {
                self.lds_pool() * u64::from(self.hardware.waves_per_simd)
                    / u64::from(self.groups_per_cu(largest) * waves)
            }
            _ => self.lds_pool() / u64::from((waves * self.simds() / self.waves_in(largest)).max(1)),
        }
    }
}
