//! A unit from a code object or from assembly.

use super::{Detail, Kernel, Options, Origin, Unit, assess, recovered};
use crate::codeobject::{self, CodeObject};
use crate::need::Bound;
use crate::target::{ASSUMED_ALLOCA_BYTES, ASSUMED_CALL_BYTES, Target};
use crate::worker::Llvm;

/// Reads a code object or assembly. The kernels are filtered and assessed.
pub fn compiled_unit(source: &str, bytes: &[u8], options: &Options, llvm: &dyn Llvm) -> Result<Unit, String> {
    Ok(unit_of(codeobject::read(bytes)?, source, bytes, options, llvm))
}

/// Before version 4, a code object does not record its features, which its bundle's ID does.
pub(super) fn take_features(object: &mut CodeObject, wrapped_for: Option<&Target>) {
    if let Some(target) = wrapped_for.filter(|target| object.version < 4 && object.target.selects(target)) {
        object.target = target.clone();
    }
}

pub(super) fn unit_of(
    object: CodeObject,
    source: &str,
    bytes: &[u8],
    options: &Options,
    llvm: &dyn Llvm,
) -> Unit {
    let all_kernels = object.kernels.len();
    let mut kept = object.kernels;
    let hidden = kept.extract_if(.., |kernel| !options.filter.keeps_kernel(&kernel.name));
    let left_out = hidden.map(|kernel| kernel.name).collect();
    let kernels = Vec::from_iter(kept.into_iter().map(|kernel| Kernel {
        name: kernel.name,
        reported: kernel.figures,
        notes: kernel.notes,
        function: kernel.function,
        ..Kernel::default()
    }));
    let mut unit = Unit {
        source: source.to_owned(),
        target: object.target,
        origin: Origin::Compiled,
        producer: object.producer,
        code_object_version: object.version,
        names_processor: object.names_processor,
        kernels,
        left_out,
        failure: None,
        notes: object.notes,
        program: object.program,
        codegen: None,
        facts: None,
        prediction: None,
        source_program: None,
        symbols: Default::default(),
    };
    let needed_code = match codeobject::is_elf(bytes) {
        true => recovered::add_program(&mut unit, bytes, all_kernels, options, llvm),
        false => Vec::new(),
    };
    mark_overallocation(&mut unit);
    assess::assess(&mut unit, options);
    for (kernel, needed_code) in unit.kernels.iter_mut().zip(needed_code) {
        // A call that was not read may be one that the descriptor leaves out.
        if needed_code && kernel.function.is_none() && kernel.needed.bound == Bound::Exact {
            kernel.needed.bound = Bound::AtLeast;
        }
    }
    point_out_guesses(&mut unit);
    if !object.names_processor {
        unit.kernels.iter_mut().for_each(|kernel| kernel.occupancy = None);
    }
    if options.detail == Detail::Figures {
        unit.program = None;
    }
    unit
}

/// Code shows how far a dynamic alloca moves the stack pointer, which in some releases is more than its size.
fn mark_overallocation(unit: &mut Unit) {
    let overallocates = unit.compiler().map(|compiler| compiler.release().overallocates_flat_stack);
    let (Some(program), Some(kernel)) = (&mut unit.program, unit.kernels.first()) else { return };
    if !unit.target.hardware().architected_flat_scratch || overallocates == Some(false) {
        return;
    }
    let wave_size = kernel.reported.wave_size.max(1);
    for function in program.functions.iter_mut().filter(|function| function.has_dynamic_alloca()) {
        let shows_size = function.objects.iter().any(|object| object.bytes.is_some());
        // With no sign of the compiler, the larger reading holds.
        if overallocates.is_some() || !shows_size {
            function.body.overallocation = Some(wave_size);
            let sizes = function.objects.iter_mut().filter_map(|object| object.bytes.as_mut());
            sizes.for_each(|bytes| *bytes = bytes.div_ceil(wave_size.into()));
        }
    }
}

/// Notes each size that may hold what the compiler assumes for a stack it cannot see.
fn point_out_guesses(unit: &mut Unit) {
    let (for_calls, for_allocas) = (ASSUMED_CALL_BYTES, ASSUMED_ALLOCA_BYTES);
    let version = unit.code_object_version;
    let guesses = unit.compiler_guesses();
    for kernel in &mut unit.kernels {
        let (size, is_dynamic) = (kernel.reported.scratch_bytes, kernel.reported.dynamic_stack);
        // A version 5 object that does not record dynamic stack is from a release that still guessed.
        if size < for_allocas || is_dynamic == Some(false) || (is_dynamic.is_some() && !guesses) {
            continue;
        }
        let function = unit.program.as_ref().zip(kernel.function).map(|(program, id)| &program[id]);
        let may_call = function.is_none_or(|function| !function.calls.is_empty());
        let (guess, cause) = if may_call && size >= for_calls {
            (for_calls, "an external, indirect or possibly recursive call")
        } else if is_dynamic == Some(true) || function.is_some_and(|function| function.has_dynamic_alloca()) {
            (for_allocas, "a dynamic alloca")
        } else {
            continue;
        };
        kernel.notes.push(format!(
            "{guess} of its {size} bytes of scratch may be a guess: in code object version {version}, the compiler \
             adds that much for {cause}"
        ));
    }
}
