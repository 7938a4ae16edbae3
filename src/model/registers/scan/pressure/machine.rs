//! What instruction selection needs to know of the processor and the release.
//!
//! Upstream: the features of `GCNSubtarget`.

use crate::model::subtarget::Subtarget;
use crate::target::Agprs;

pub struct Machine {
    pub has_scalar_floats: bool,
    /// Whether the scalar unit can load less than a word.
    pub has_narrow_scalar_loads: bool,
    /// Whether there is `v_fmac_f64`, which adds to its own result and so needs the addend in vector registers.
    pub has_double_fmac: bool,
    /// How many scalar registers and literals one vector instruction can read.
    pub constant_bus_limit: usize,
    pub global_offset_bits: u32,
    pub mask_words: u32,
    /// What one turn of a long copy's loop moves.
    pub copy_loop_bytes: u64,
}

impl Machine {
    pub fn of(subtarget: &Subtarget<'_>) -> Self {
        let hardware = subtarget.hardware;
        Self {
            has_scalar_floats: hardware.has_scalar_floats,
            has_narrow_scalar_loads: hardware.generation >= 12,
            has_double_fmac: hardware.agprs == Agprs::Unified,
            constant_bus_limit: if hardware.generation >= 10 { 2 } else { 1 },
            global_offset_bits: hardware.global_offset_bits,
            mask_words: subtarget.wave_size / u32::BITS,
            copy_loop_bytes: subtarget.release.copy_loop_bytes,
        }
    }
}
