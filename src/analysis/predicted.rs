//! A unit from IR.

use super::measuring::Measurer;
use super::symbols::Symbols;
use super::{Detail, Evidence, IrEvidence, Kernel, Modules, Options, Plan, Unit, assess};
use crate::compilers::toolchain::Tools;
use crate::compilers::worker::Module;
use crate::model::{self, KernelPrediction, LdsShare, Lowered, Measurement, Prediction};
use crate::names::quoted;
use crate::program::{FunctionId, Program};
use crate::support::note::NoteKind;
use crate::support::problem::Problem;
use crate::target::{Codegen, Language, Measure};

/// Predicts the modules' kernels, or measures them if the options say so.
pub fn predicted_unit(modules: &Modules<'_>, options: &Options, tools: &Tools) -> Result<Unit, Problem> {
    let plan = if options.ir.measure.is_on() {
        modules.plan_to_compile(None, options, tools)?
    } else {
        modules.plan_to_predict(None, options, tools)?
    };
    planned_unit(modules, &plan, options, tools)
}

/// The kernels are filtered and assessed, and the unit holds what `options.detail` asks for.
pub fn planned_unit(
    modules: &Modules<'_>,
    plan: &Plan,
    options: &Options,
    tools: &Tools,
) -> Result<Unit, Problem> {
    let (measure, keeps_source) = (plan.options.measure, options.detail >= Detail::Source);
    let Module { facts, codegen, scanned, as_written, mut notes } =
        modules.read(plan, keeps_source || measure.is_on(), tools)?;
    let mut lowered = model::lower(scanned, &codegen);
    notes.append(&mut lowered.notes);
    let mut prediction = model::predict(&lowered, &codegen);

    let (mut measurement, mut unmeasured) = (None, None);
    let wanted = to_measure(&lowered.program, &prediction, measure, options);
    if !wanted.is_empty() && options.filter.keeps_target(&codegen.cpu.value) {
        unmeasured = why_unmeasurable(&lowered, &prediction, &codegen);
        if let Some(cause) = &unmeasured {
            notes.push(NoteKind::Uncompilable.note(cause));
        } else {
            let measurer =
                Measurer { modules, plan, codegen: &codegen, wants_pressure: options.pressure, tools };
            measurement = Some(measurer.measure(&mut lowered.program, as_written.as_ref(), &wanted)?);
            prediction = model::predict(&lowered, &codegen);
        }
    }

    let program = lowered.program;
    let mut kernels = kernels(&program, &mut prediction, measurement.as_ref(), &codegen);
    let hidden = kernels.extract_if(.., |kernel| !options.filter.keeps_kernel(&kernel.name));
    let left_out = hidden.map(|kernel| kernel.name).collect();
    // Clang leaves a call undefined only for the linker to resolve, also where it writes no wrapper.
    let is_from_clang = facts.producer.as_ref().is_some_and(|producer| producer.text.contains("clang"));
    let symbols = Symbols::of(&program, modules.is_relocatable || is_from_clang);
    let keeps_program = options.detail >= Detail::Calls;
    let mut unit = Unit {
        source: modules.source.clone(),
        target: codegen.cpu.value.clone(),
        producer: facts.producer.clone(),
        code_object_version: codegen.cov.value,
        kernels,
        left_out,
        notes,
        program: Some(program),
        front_end: facts.front_end.or(modules.triton.as_ref().map(|_| Language::Triton)),
        triton: modules.triton.clone(),
        evidence: Evidence::Ir(Box::new(IrEvidence {
            codegen,
            module: facts,
            is_measured: measurement.is_some() && measure == Measure::All,
            unmeasured,
            prediction: keeps_program.then_some(prediction),
            as_written: as_written.filter(|_| keeps_source),
            symbols,
        })),
    };
    assess::assess(&mut unit, options);
    if !keeps_program {
        unit.program = None;
    }
    Ok(unit)
}

fn to_measure(
    program: &Program,
    prediction: &Prediction,
    measure: Measure,
    options: &Options,
) -> Vec<FunctionId> {
    let is_wanted = |kernel: &&KernelPrediction| {
        let is_chosen =
            measure == Measure::All || (measure == Measure::Risky && kernel.figures.is_in_doubt());
        is_chosen && options.filter.keeps_kernel(&program[kernel.function].name)
    };
    prediction.kernels.iter().filter(is_wanted).map(|kernel| kernel.function).collect()
}

fn why_unmeasurable(lowered: &Lowered, prediction: &Prediction, codegen: &Codegen) -> Option<String> {
    let mut kernels = prediction.kernels.iter();
    let kernel = kernels.find(|kernel| !model::limit_violations(&kernel.figures, codegen).is_empty())?;
    let name = quoted(&lowered.program[kernel.function].name);
    Some(format!("it cannot be measured: llc refuses it, as {name} is over a limit of the processor"))
}

/// With a `measurement`, the prediction takes the compiler's figures too.
fn kernels(
    program: &Program,
    prediction: &mut Prediction,
    measurement: Option<&Measurement>,
    codegen: &Codegen,
) -> Vec<Kernel> {
    let mut kernels = Vec::new();
    for kernel in &mut prediction.kernels {
        let name = program[kernel.function].name.clone();
        let mut notes = model::limit_violations(&kernel.figures, codegen);
        notes.extend(measurement.and_then(|measurement| measurement.settle(&name, kernel)));
        let (mut reported, function) = (kernel.figures.clone(), Some(kernel.function));
        reported.takes_dynamic_lds |= program[kernel.function].ir.has_lds_parameter
            || kernel
                .lds
                .list(&program[kernel.function])
                .any(|share| matches!(share, LdsShare::Reached(id) if program[id].is_dynamic));
        let is_measured = measurement.is_some_and(|measurement| measurement.has(&name));
        kernels.push(Kernel { name, is_measured, reported, function, notes, ..Kernel::default() });
    }
    kernels
}
