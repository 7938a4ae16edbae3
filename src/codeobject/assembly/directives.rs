//! The descriptor that the assembler would make of a kernel's directives.

use super::expression::Symbols;
use super::listing::Descriptor;
use crate::codeobject::descriptor::{has_wgp_mode, vgpr_block};
use crate::program::Figures;
use crate::support::problem::Problem;
use crate::target::Target;

// Each field's spellings. The last is that of version 2.
const SCRATCH: &[&str] = &[".amdhsa_private_segment_fixed_size", "workitem_private_segment_byte_size"];
const LDS: &[&str] = &[".amdhsa_group_segment_fixed_size", "workgroup_group_segment_byte_size"];
const DYNAMIC_STACK: &[&str] = &[".amdhsa_uses_dynamic_stack", "is_dynamic_callstack"];
const PRIVATE_SEGMENT: &[&str] = &[
    ".amdhsa_enable_private_segment",
    ".amdhsa_system_sgpr_private_segment_wavefront_offset",
    "enable_sgpr_private_segment_wave_byte_offset",
];
const FLAT_SCRATCH_INIT: &[&str] = &[".amdhsa_user_sgpr_flat_scratch_init", "enable_sgpr_flat_scratch_init"];
const WAVE32: &[&str] = &[".amdhsa_wavefront_size32", "enable_wavefront_size32"];
const WGP_MODE: &[&str] = &[".amdhsa_workgroup_processor_mode", "enable_wgp_mode"];
const VGPRS: &[&str] = &[".amdhsa_next_free_vgpr", "workitem_vgpr_count"];
const SGPRS: &[&str] = &[".amdhsa_next_free_sgpr"];
const RESERVES_FLAT_SCRATCH: &[&str] = &[".amdhsa_reserve_flat_scratch"];
const RESERVES_VCC: &[&str] = &[".amdhsa_reserve_vcc"];

pub fn figures<'a>(
    block: &Descriptor<'a>,
    symbols: &mut Symbols<'a>,
    target: &Target,
) -> Result<Figures, Problem> {
    let hardware = target.hardware();
    let mut field = |spellings: &[&str], default: u32| {
        let Some(&(key, text)) = block.fields.iter().find(|(key, _)| spellings.contains(key)) else {
            return Ok(default);
        };
        let in_range =
            |value| u32::try_from(value).map_err(|_| Problem::input(format!("{value} is out of range")));
        symbols.evaluate(text).and_then(in_range).map_err(|cause| {
            Problem::input(format!(
                "line {}: cannot work out {key} of the kernel `{}`: {cause}",
                block.line, block.kernel
            ))
        })
    };
    let wave_size = if field(WAVE32, (hardware.default_wave_size == 32).into())? == 0 { 64 } else { 32 };

    // Hand-written code often leaves this count to the assembler, and nothing else depends on it.
    let vgprs = field(VGPRS, 0).ok();
    // Upstream: `getNumExtraSGPRs`. Each special pair lies beyond those before it, so the last one decides.
    let extra_sgprs = if field(RESERVES_FLAT_SCRATCH, 1) == Ok(1) {
        if hardware.generation < 8 { 4 } else { 6 }
    } else if hardware.generation == 9 && target.xnack != Some(false) {
        4
    } else if field(RESERVES_VCC, 1) == Ok(1) {
        2
    } else {
        0
    };
    Ok(Figures {
        dynamic_stack: (field(DYNAMIC_STACK, 0)? != 0).then_some(true),
        private_segment_enabled: field(PRIVATE_SEGMENT, 0)? != 0,
        flat_scratch_init: field(FLAT_SCRATCH_INIT, 0)? != 0,
        lds_bytes: field(LDS, 0)?.into(),
        reserved_vgprs: vgprs
            .and_then(|count| count.max(1).checked_next_multiple_of(vgpr_block(hardware, wave_size))),
        reserved_sgprs: field(SGPRS, 0).ok().and_then(|count| count.checked_add(extra_sgprs)),
        cu_mode: has_wgp_mode(hardware) && field(WGP_MODE, hardware.has_work_group_processors.into())? == 0,
        wave_size,
        ..Figures::with_exact_scratch(field(SCRATCH, 0)?.into())
    })
}
