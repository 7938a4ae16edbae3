//! A unit from IR.

use super::{Detail, Kernel, Options, Origin, Unit, assess};
use crate::backend;
use crate::target::Target;
use crate::worker::{Ir, Llvm, Module};

/// Links `modules` and predicts their kernels. `wrapped_for` is the target that their bundle names.
///
/// The kernels are filtered and assessed, and the unit holds what `options.detail` asks for.
pub fn predicted_unit(
    source: &str,
    modules: &[Ir<'_>],
    wrapped_for: Option<&Target>,
    options: &Options,
    llvm: &dyn Llvm,
) -> Result<Unit, String> {
    let mut ir = options.ir.clone();
    ir.wrapped_for = wrapped_for.cloned();
    let Module { facts, toolchain, mut program, source: source_program, mut notes } =
        llvm.read(modules, &ir, options.detail >= Detail::Source)?;
    let lowered = backend::lower(&mut program, &toolchain);
    let prediction = backend::predict(&program, lowered, &toolchain);
    notes.extend(backend::refusals(&program, &toolchain));

    let kept = prediction
        .kernels
        .iter()
        .filter(|kernel| options.filter.keeps_kernel(&program[kernel.function].name));
    let kernels = kept.map(|kernel| Kernel {
        name: program[kernel.function].name.clone(),
        reported: kernel.figures.clone(),
        function: Some(kernel.function),
        notes: backend::excesses(&kernel.figures, &toolchain),
        ..Kernel::default()
    });
    let mut unit = Unit {
        source: source.to_owned(),
        target: toolchain.cpu.value.clone(),
        origin: Origin::Predicted,
        producer: facts.producer.clone(),
        code_object_version: toolchain.cov.value,
        kernels: kernels.collect(),
        notes,
        program: Some(program),
        toolchain: Some(toolchain),
        facts: Some(facts),
        prediction: Some(prediction),
        source_program,
    };
    assess::assess(&mut unit, options);
    if options.detail == Detail::Figures {
        (unit.program, unit.prediction) = (None, None);
    }
    Ok(unit)
}
