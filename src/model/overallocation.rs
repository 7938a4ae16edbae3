//! Dynamic allocas that take the wave size times their size.
//!
//! Upstream: `SITargetLowering::LowerDYNAMIC_STACKALLOC`. It scales by the wave size, which is right only where the
//! stack pointer counts the bytes of a whole wave. Under flat scratch it counts those of one lane.

use super::subtarget::Subtarget;
use crate::program::{Function, Program};
use crate::target::{Codegen, Compiler, Hardware, WORD};

pub fn mark(function: &mut Function, codegen: &Codegen) {
    if codegen.release().overallocates_flat_stack
        && function.has_dynamic_alloca()
        && Subtarget::of(function, codegen).uses_flat_scratch()
    {
        function.overallocation = Some(codegen.wave_size.value);
    }
}

/// Code shows how far the stack pointer moves. This works back from that to the sizes of the allocas.
pub fn mark_overallocation_in_compiled_code(
    program: &mut Program,
    compiler: Option<Compiler>,
    hardware: &Hardware,
    wave_size: u32,
) {
    let overallocates = compiler.map(|compiler| compiler.release().overallocates_flat_stack);
    if !hardware.architected_flat_scratch || overallocates == Some(false) {
        return;
    }
    let wave_size = wave_size.max(1);
    for function in program.functions.iter_mut().filter(|function| function.has_dynamic_alloca()) {
        // With no sign of the compiler, a move that a wave size divides may be either, and only the smaller is certain.
        let mut moves = function.objects.iter().filter_map(|object| object.bytes);
        if overallocates.is_some() || moves.all(|bytes| bytes.is_multiple_of(WORD * u64::from(wave_size))) {
            function.overallocation = Some(wave_size);
            function.are_allocas_understated = overallocates.is_none();
            for bytes in function.objects.iter_mut().filter_map(|object| object.bytes.as_mut()) {
                *bytes = bytes.div_ceil(wave_size.into());
            }
        }
    }
}
