//! From a kernel's usage to the fields of its descriptor.
//!
//! Upstream: `AMDGPUAsmPrinter::getSIProgramInfo`, and `GCNUserSGPRUsageInfo` for flat scratch.

use super::prediction::Usage;
use super::subtarget::Subtarget;
use crate::program::{Figures, Function, FunctionId, Placement, Program, SpillRisk, StackObject};
use crate::target::attribute::NO_FLAT_SCRATCH_INIT;
use crate::target::{Attributor, Codegen, FlatScratchRule, Recorded};

pub fn figures(
    program: &Program,
    kernel: FunctionId,
    makes_call: bool,
    usage: &Usage,
    lds_bytes: u64,
    codegen: &Codegen,
) -> Figures {
    let kernel = &program[kernel];
    let release = codegen.release();
    let peak = usage.likeliest_to_spill.and_then(|id| program[id].pressure_peak.as_ref());
    let subtarget = Subtarget::of(kernel, codegen);
    let is_dynamic = usage.has_recursion.is_some() || usage.has_dyn_sized_stack.is_some();
    let dynamic_stack = match release.dynamic_stack_recorded {
        Recorded::Always => Some(is_dynamic),
        Recorded::FromCov5 | Recorded::DescriptorAlways if codegen.cov.value >= 5 => Some(is_dynamic),
        Recorded::DescriptorAlways => is_dynamic.then_some(true),
        Recorded::Never | Recorded::FromCov5 => None,
    };
    Figures {
        scratch_bytes: usage.total_bytes,
        scratch_exact: usage.exact,
        scratch_range: usage.range,
        spill_risk: Some(peak.map_or(SpillRisk::None, |peak| peak.risk)),
        dynamic_stack,
        private_segment_enabled: usage.total_bytes > 0
            || (is_dynamic && release.dynamic_stack_enables_scratch),
        flat_scratch_init: !subtarget.has_architected_flat_scratch()
            && (subtarget.uses_flat_scratch()
                || sets_up_flat_scratch(kernel, makes_call, release.flat_scratch_init)),
        lds_bytes,
        needs_hostcall: needs_hostcall(kernel, codegen),
        cu_mode: subtarget.is_cu_mode(),
        wave_size: codegen.wave_size.value,
        min_block_size: subtarget.work_group_sizes().0,
        max_block_size: Some(subtarget.work_group_sizes().1),
        ..Figures::default()
    }
}

/// As `MetadataStreamerMsgPackV5::emitHiddenKernelArgs`. Older versions and releases decide by more than attributes.
fn needs_hostcall(kernel: &Function, codegen: &Codegen) -> Option<bool> {
    let is_denied = ["amdgpu-no-hostcall-ptr", "amdgpu-no-implicitarg-ptr"]
        .iter()
        .any(|name| kernel.attribute(name).is_some());
    let is_final = codegen.release().attributor == Attributor::InOpt && codegen.cov.value >= 5;
    if is_denied { Some(false) } else { is_final.then_some(true) }
}

fn sets_up_flat_scratch(kernel: &Function, makes_call: bool, rule: FlatScratchRule) -> bool {
    let has = |name| kernel.attribute(name).is_some();
    let stays =
        |object: &StackObject| !matches!(object.placement, Placement::Removed | Placement::Lds { .. });
    let uses_stack = makes_call || kernel.objects.iter().any(|object| stays(object) && !object.is_temporary);
    match rule {
        FlatScratchRule::FlatScratchAttribute => uses_stack || has("amdgpu-flat-scratch"),
        FlatScratchRule::CallsOrStackObjects => {
            uses_stack || has("amdgpu-calls") || has("amdgpu-stack-objects")
        }
        FlatScratchRule::UnlessDenied => !has(NO_FLAT_SCRATCH_INIT),
    }
}
