//! The record that the hardware and the loader read when a kernel is launched.

use crate::program::Figures;
use crate::support::le_reader::LeReader;
use crate::target::{Agprs, Hardware};

// Both kinds of descriptor keep these at the same offsets.
pub const ENTRY_AT: u64 = 16;
const RSRC1_AT: u64 = 48;
const RSRC2_AT: u64 = 52;
pub const PROPERTIES_AT: u64 = 56;

// Bits of COMPUTE_PGM_RSRC1, COMPUTE_PGM_RSRC2 and the kernel code properties.
const VGPR_BLOCKS: u32 = 0x3f;
const SGPR_BLOCKS_SHIFT: u32 = 6;
const SGPR_BLOCKS: u32 = 0xf;
const SGPR_BLOCK: u32 = 8;
const WGP_MODE: u32 = 1 << 29;
const PRIVATE_SEGMENT: u32 = 1;
/// Asks for a buffer descriptor for scratch. Flat scratch needs none.
pub const PRIVATE_SEGMENT_BUFFER: u32 = 1;
const FLAT_SCRATCH_INIT: u32 = 1 << 5;
const WAVE32: u32 = 1 << 10;

/// Where one version of the format keeps what differs among versions.
pub struct Layout {
    size: usize,
    lds: u64,
    scratch: u64,
    dynamic_stack: u32,
}

/// `kernel_descriptor_t`, from version 3.
pub const DESCRIPTOR: Layout = Layout { size: 64, lds: 0, scratch: 4, dynamic_stack: 1 << 11 };
/// `amd_kernel_code_t`, which precedes a kernel's code in version 2.
pub const CODE_HEADER: Layout = Layout { size: 256, lds: 64, scratch: 60, dynamic_stack: 1 << 20 };

impl Layout {
    /// The figures of the descriptor at the start of `bytes`. `None` if it is incomplete.
    pub fn decode(&self, bytes: &[u8], hardware: &Hardware) -> Option<Figures> {
        let bytes = bytes.get(..self.size)?;
        let word = |offset| LeReader::at(bytes, offset).u32();
        let rsrc1 = word(RSRC1_AT)?;
        let rsrc2 = word(RSRC2_AT)?;
        let properties = word(PROPERTIES_AT)?;
        let wave_size = if properties & WAVE32 != 0 { 32 } else { 64 };
        Some(Figures {
            dynamic_stack: (properties & self.dynamic_stack != 0).then_some(true),
            private_segment_enabled: rsrc2 & PRIVATE_SEGMENT != 0,
            flat_scratch_init: properties & FLAT_SCRATCH_INIT != 0,
            lds_bytes: word(self.lds)?.into(),
            reserved_vgprs: Some(((rsrc1 & VGPR_BLOCKS) + 1) * vgpr_block(hardware, wave_size)),
            reserved_sgprs: Some(((rsrc1 >> SGPR_BLOCKS_SHIFT & SGPR_BLOCKS) + 1) * SGPR_BLOCK),
            cu_mode: has_wgp_mode(hardware) && rsrc1 & WGP_MODE == 0,
            wave_size,
            ..Figures::with_exact_scratch(word(self.scratch)?.into())
        })
    }
}

/// The unit in which a descriptor counts VGPRs: its 64 values span all that a wave can address.
pub fn vgpr_block(hardware: &Hardware, wave_size: u32) -> u32 {
    let least = if wave_size == 32 || hardware.agprs == Agprs::Unified { 8 } else { 4 };
    least.max(hardware.addressable_vgprs / (VGPR_BLOCKS + 1))
}

/// Work-group processors came with wave32, in RDNA.
pub fn has_wgp_mode(hardware: &Hardware) -> bool {
    hardware.default_wave_size == 32
}
