//! What the back end derives from a function's attributes: work-group sizes, occupancy and budgets.
//!
//! Upstream: `AMDGPUSubtarget` and `GCNSubtarget`.

use crate::program::Function;
use crate::target::attribute::{AGPR_ALLOC, NO_AGPR, REGISTER_CAP, WAVES_PER_EU};
use crate::target::{
    Agprs, BARRIERS_PER_CU, Codegen, ComputeUnit, Hardware, LdsOccupancy, MAX_BLOCK_SIZE, Release, Target,
    feature_in,
};

/// ABI: an instruction can name this many VGPRs.
const MOST_VGPRS: u32 = 256;
/// Upstream: the oldest formulas take every processor to hold this many waves in a CU.
const OLD_WAVES_PER_CU: u32 = 40;

pub struct Subtarget<'a> {
    function: &'a Function,
    /// That of the function's own `target-cpu`, which wins over the module's processor.
    pub hardware: &'static Hardware,
    pub release: &'static Release,
    pub wave_size: u32,
}

impl<'a> Subtarget<'a> {
    pub fn of(function: &'a Function, codegen: &Codegen) -> Self {
        let other = function.attribute("target-cpu").filter(|&name| name != codegen.cpu.value.processor);
        let own = other.map(Target::new).filter(Target::is_known);
        let hardware = own.map_or(codegen.hardware(), |target| target.hardware());
        let wave_size = codegen.wave_size.value.max(hardware.default_wave_size);
        Self { function, hardware, release: codegen.release(), wave_size }
    }

    pub fn feature(&self, name: &str) -> Option<bool> {
        feature_in(self.function.attribute("target-features")?, name)
    }

    pub fn is_cu_mode(&self) -> bool {
        self.hardware.has_work_group_processors && self.feature("cumode") == Some(true)
    }

    /// Whether the hardware sets flat scratch up, and not the kernel's prologue.
    pub fn has_architected_flat_scratch(&self) -> bool {
        self.hardware.architected_flat_scratch || self.feature("architected-flat-scratch") == Some(true)
    }

    pub fn uses_flat_scratch(&self) -> bool {
        self.has_architected_flat_scratch()
            || (self.hardware.generation >= 9 && self.feature("enable-flat-scratch") == Some(true))
    }

    pub fn work_group_sizes(&self) -> (u32, u32) {
        self.function.work_group_sizes().unwrap_or((1, MAX_BLOCK_SIZE))
    }

    fn unit(&self) -> ComputeUnit {
        ComputeUnit::new(self.hardware, self.wave_size, self.is_cu_mode()).as_llvm_counts()
    }

    /// The waves per SIMD that the back end must allow, and that it aims for.
    fn waves_per_simd(&self, lds_bytes: u64) -> (u32, u32) {
        let hardware_most = self.hardware.waves_per_simd;
        let is_capped = self.release.lds_occupancy == LdsOccupancy::SizeRangeCapped;
        let most = if is_capped { self.occupancy(lds_bytes) } else { hardware_most };
        let least = self.unit().waves_per_simd_for(self.work_group_sizes().1).min(most);
        let stated = self.function.range_attribute(WAVES_PER_EU);
        match stated.map(|(low, high)| (low, high.unwrap_or(hardware_most))) {
            Some((low, high)) if (least..=most).contains(&low) && low <= high && high <= hardware_most => {
                (low, high.min(most))
            }
            _ => (least, most),
        }
    }

    /// The vector registers that still let the least number of waves run.
    pub fn vgprs_for_occupancy(&self, lds_bytes: u64) -> u32 {
        self.unit().vgprs_at(self.waves_per_simd(lds_bytes).0)
    }

    /// The VGPRs that register allocation can count on, at the least.
    pub fn allocatable_vgprs(&self) -> u32 {
        let all = self.vgprs_for_occupancy(0);
        let own = if self.hardware.agprs == Agprs::Unified { all / 2 } else { all };
        let stated = self.function.range_attribute(REGISTER_CAP).map(|(count, _)| count);
        own.min(stated.filter(|&count| count > 0).unwrap_or(own))
    }

    /// The VGPRs and AGPRs together: past these, values spill to memory.
    pub fn vector_registers(&self) -> u32 {
        self.allocatable_vgprs() * if self.hardware.agprs == Agprs::None { 1 } else { 2 }
    }

    /// How many of those are AGPRs. Where the two kinds share a file, a function that needs none has only VGPRs.
    pub fn allocatable_agprs(&self) -> u32 {
        let all = self.vector_registers();
        let needs_none =
            self.function.attribute(NO_AGPR).is_some() || self.function.attribute(AGPR_ALLOC) == Some("0");
        match self.hardware.agprs {
            Agprs::None => 0,
            Agprs::Unified if needs_none => all.saturating_sub(MOST_VGPRS),
            Agprs::Unified | Agprs::Separate => all / 2,
        }
    }

    /// The largest work-groups that fit in a CU, by the oldest formulas.
    fn old_groups_per_cu(&self) -> u32 {
        match self.unit().waves_in(self.work_group_sizes().1) {
            1 => OLD_WAVES_PER_CU,
            waves => (OLD_WAVES_PER_CU / waves).clamp(1, BARRIERS_PER_CU),
        }
    }

    /// The oldest formulas take LDS and occupancy to be inversely proportional. This is their product.
    fn old_lds_times_waves(&self) -> u64 {
        self.hardware.lds_bytes * u64::from(self.hardware.waves_per_simd)
            / u64::from(self.old_groups_per_cu())
    }

    /// The most waves per SIMD that a kernel with this much LDS can have.
    fn occupancy(&self, lds_bytes: u64) -> u32 {
        let unit = self.unit();
        let (smallest, largest) = self.work_group_sizes();
        let per_simd = match self.release.lds_occupancy {
            LdsOccupancy::Linear => (self.old_lds_times_waves() / lds_bytes.max(1)) as u32,
            LdsOccupancy::WavesPerCu => {
                let fitting = (self.hardware.lds_bytes / lds_bytes.max(1)) as u32;
                self.old_groups_per_cu().min(fitting) * unit.waves_in(largest)
            }
            LdsOccupancy::WavesPerSimd => unit.waves_in_groups((largest, largest), lds_bytes),
            LdsOccupancy::SizeRange | LdsOccupancy::SizeRangeCapped => {
                unit.waves_in_groups((smallest, largest), lds_bytes)
            }
        };
        per_simd.clamp(1, self.hardware.waves_per_simd)
    }

    /// How much LDS a kernel that uses `lds_bytes` can have without losing occupancy.
    pub fn lds_allowance(&self, lds_bytes: u64) -> u64 {
        let unit = self.unit();
        let largest = self.work_group_sizes().1;
        let waves = self.occupancy(lds_bytes).min(self.waves_per_simd(lds_bytes).1);
        match self.release.lds_occupancy {
            LdsOccupancy::Linear | LdsOccupancy::WavesPerCu if waves == 1 => self.hardware.lds_bytes,
            LdsOccupancy::Linear | LdsOccupancy::WavesPerCu => self.old_lds_times_waves() / u64::from(waves),
            _ => unit.lds_bytes() / u64::from((waves * unit.simds() / unit.waves_in(largest)).max(1)),
        }
    }
}
