//! What limits a kernel's vector registers, and how its language loosens that.

use super::edit::Edit;
use crate::analysis::{Kernel, Unit};
use crate::launch::vgpr_budget;
use crate::program::Function;
use crate::target::attribute::{REGISTER_CAP, WAVES_PER_EU};
use crate::target::{ComputeUnit, Hardware, Language, MAX_BLOCK_SIZE};

/// ABI: an operand has eight bits for a vector register.
const NAMEABLE_VGPRS: u32 = 256;

/// What a kernel declares that limits its VGPRs.
pub struct RegisterLimits<'a> {
    kernel: &'a Kernel,
    /// For its attributes, which only IR has.
    function: Option<&'a Function>,
    hardware: &'static Hardware,
    language: Language,
    largest_block: u32,
    has_fixed_layouts: bool,
}

impl<'a> RegisterLimits<'a> {
    pub fn of(unit: &'a Unit, kernel: &'a Kernel) -> Self {
        Self {
            kernel,
            function: unit.program.as_ref().zip(kernel.function).map(|(program, id)| &program[id]),
            hardware: unit.target.hardware(),
            language: unit.language_of(kernel),
            largest_block: kernel.reported.max_block_size.unwrap_or(MAX_BLOCK_SIZE).clamp(1, MAX_BLOCK_SIZE),
            has_fixed_layouts: unit.triton.as_ref().is_some_and(|triton| triton.has_fixed_layouts),
        }
    }

    /// The VGPRs that it may have, and what sets that number.
    pub fn budget(&self) -> String {
        let figures = &self.kernel.reported;
        if let Some(cap) = self.attribute(REGISTER_CAP) {
            return format!("what its `amdgpu_num_vgpr` of {cap} allows");
        }
        if let Some(waves) = self.limiting_waves() {
            let vgprs = ComputeUnit::new(self.hardware, figures.wave_size, figures.cu_mode).vgprs_at(waves);
            return format!("{vgprs} VGPRs, so that {waves} waves per SIMD fit");
        }
        let allowed = self.allowed();
        let threads = self.largest_block;
        if self.is_capped_unseen() {
            return format!("less than the {allowed} VGPRs that blocks of {threads} threads allow");
        }
        let is_default = threads == MAX_BLOCK_SIZE && self.language == Language::Hip;
        let default = if is_default { " (HIP's default)" } else { "" };
        format!("{allowed} VGPRs, so that blocks of {threads} threads fit{default}")
    }

    /// It spills with registers left that its block size allows. An instruction can name only so many of them.
    fn is_capped_unseen(&self) -> bool {
        let leaves_room = |used| used < NAMEABLE_VGPRS && self.is_short_of_allowed(used);
        self.kernel.reported.vgprs.is_some_and(leaves_room) && self.kernel.callee_vgpr_spills == Some(0)
    }

    /// `wanted` is how many registers the kernel's values would take. No figure is promised to be enough.
    pub fn remedy(&self, wanted: u32) -> String {
        if let Some(cap) = self.attribute(REGISTER_CAP) {
            return format!("its `amdgpu_num_vgpr` of {cap} caps its registers: raise or remove that");
        }
        if let Some(waves) = self.limiting_waves() {
            let setting = Edit::WavesPerEu { waves, block: self.largest_block }
                .written_for(&self.kernel.name, self.language);
            let setting = setting.unwrap_or("its waves-per-eu".into());
            return format!("{setting} caps its registers, so that {waves} waves fit: ask for fewer");
        }
        if self.has_fixed_layouts {
            return "use smaller block sizes, or layouts that spread them over more warps".into();
        }
        if self.language == Language::Triton {
            return "use smaller block sizes, a larger `num_warps` or a smaller `waves_per_eu`".into();
        }
        if self.is_capped_unseen() {
            return "the block size is not what limits it: look for a waves-per-EU request, for calls, or for -O0".into();
        }
        if let Some(threads) = self.launch_bound_for(wanted)
            && let Some(bound) = Edit::MaxBlockSize(threads).written_for(&self.kernel.name, self.language)
        {
            let vgprs = self.allowed_with(threads);
            return format!("if its blocks have at most {threads} threads, {bound} allows it {vgprs} VGPRs");
        }
        "keep fewer values live at once, as with less unrolling; `scratchlint why --pressure` shows where"
            .into()
    }

    fn attribute(&self, name: &str) -> Option<u32> {
        Some(self.function?.range_attribute(name)?.0)
    }

    fn allowed(&self) -> u32 {
        self.allowed_with(self.largest_block)
    }

    fn allowed_with(&self, threads: u32) -> u32 {
        vgpr_budget(&self.kernel.reported, self.hardware, threads)
    }

    /// Whether its block size would allow a whole granule more than `vgprs`.
    fn is_short_of_allowed(&self, vgprs: u32) -> bool {
        vgprs.saturating_add(self.hardware.vgpr_granule(self.kernel.reported.wave_size)) <= self.allowed()
    }

    /// The waves per SIMD that it asks for, if they leave it fewer registers than its block size does.
    fn limiting_waves(&self) -> Option<u32> {
        let waves = self.attribute(WAVES_PER_EU).or_else(|| self.kernel.configuration?.waves_per_eu)?;
        let share = self.hardware.vgprs_per_simd(self.kernel.reported.wave_size).checked_div(waves)?;
        self.is_short_of_allowed(share).then_some(waves)
    }

    /// The largest power of two that allows `wanted` VGPRs, or else as many as any block that it can be launched with.
    fn launch_bound_for(&self, wanted: u32) -> Option<u32> {
        let reported = &self.kernel.reported;
        let required = self.function.and_then(Function::work_group_sizes).map_or(0, |(least, _)| least);
        let launched = self.kernel.launch.block_size.unwrap_or(0);
        let smallest = launched.max(required).max(reported.min_block_size).max(reported.wave_size);
        let sizes = (0..=MAX_BLOCK_SIZE.ilog2()).rev().map(|exponent| 1 << exponent);
        let bounds =
            sizes.filter(|&threads| threads >= smallest && self.allowed_with(threads) > self.allowed());
        let attainable = wanted.min(bounds.clone().map(|threads| self.allowed_with(threads)).max()?);
        bounds.into_iter().find(|&threads| self.allowed_with(threads) >= attainable)
    }
}
