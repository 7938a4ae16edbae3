//! A unit from IR.

use super::unlinked::Symbols;
use super::{Detail, Kernel, Options, Origin, Unit, assess, measured};
use crate::backend::{self, KernelPrediction};
use crate::symbol::quoted;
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
    notes.extend(backend::refusals(&program, &toolchain));
    let for_measuring = ir.measure.then(|| lowered.clone());
    let mut prediction = backend::predict(&program, lowered, &toolchain);
    let is_over_limit =
        |kernel: &KernelPrediction| !backend::excesses(&kernel.figures, &toolchain).is_empty();
    let (mut measurement, mut failure) = (None, None);
    if let Some(kernel) = prediction.kernels.iter().find(|kernel| ir.measure && is_over_limit(kernel)) {
        let name = quoted(&program[kernel.function].name);
        failure = Some(format!(
            "it cannot be measured: llc refuses it, as {name} is over a limit of the processor"
        ));
        notes.extend(failure.clone());
    } else if let Some(lowered) = for_measuring.filter(|_| !prediction.kernels.is_empty()) {
        measurement = Some(measured::measure(&mut program, modules, &toolchain, &ir, llvm)?);
        prediction = backend::predict(&program, lowered, &toolchain);
    }

    let (mut kernels, mut left_out) = (Vec::new(), Vec::new());
    for kernel in &mut prediction.kernels {
        let name = &program[kernel.function].name;
        let mut notes = backend::excesses(&kernel.figures, &toolchain);
        notes.extend(measurement.as_ref().and_then(|measurement| measurement.settle(name, kernel)));
        if options.filter.keeps_kernel(name) {
            let (reported, function) = (kernel.figures.clone(), Some(kernel.function));
            kernels.push(Kernel { name: name.clone(), reported, function, notes, ..Kernel::default() });
        } else {
            left_out.push(name.clone());
        }
    }
    let mut unit = Unit {
        source: source.to_owned(),
        target: toolchain.cpu.value.clone(),
        origin: if measurement.is_some() { Origin::Measured } else { Origin::Predicted },
        producer: facts.producer.clone(),
        code_object_version: toolchain.cov.value,
        names_processor: true,
        kernels,
        left_out,
        failure,
        notes,
        symbols: Symbols::of(&program, wrapped_for.is_some()),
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
