//! A unit from IR.

use super::unlinked::Symbols;
use super::{Detail, Kernel, Modules, Options, Origin, Plan, Unit, assess, measured};
use crate::backend::{self, KernelPrediction};
use crate::symbol::quoted;
use crate::toolchain::Tools;
use crate::worker::{Form, Module};

impl Modules<'_> {
    /// Predicts its kernels, or measures them if the options say so.
    pub fn analyze(&self, options: &Options, tools: &Tools) -> Result<Unit, String> {
        let plan = if options.ir.measure {
            self.plan_to_compile(None, options, tools)?
        } else {
            self.plan_to_predict(None, options, tools)?
        };
        self.analyze_as(&plan, options, tools)
    }

    /// The kernels are filtered and assessed, and the unit holds what `options.detail` asks for.
    pub fn analyze_as(&self, plan: &Plan, options: &Options, tools: &Tools) -> Result<Unit, String> {
        predicted_unit(self, plan, options, tools)
    }
}

fn predicted_unit(
    modules: &Modules<'_>,
    plan: &Plan,
    options: &Options,
    tools: &Tools,
) -> Result<Unit, String> {
    let ir = &plan.options;
    let Module { facts, codegen, mut program, source: source_program, mut notes } =
        modules.read(plan, options.detail >= Detail::Source, tools)?;
    let lowered = backend::lower(&mut program, &codegen);
    notes.extend(backend::refusals(&program, &codegen));
    let for_measuring = ir.measure.then(|| lowered.clone());
    let mut prediction = backend::predict(&program, lowered, &codegen);
    let is_over_limit = |kernel: &KernelPrediction| !backend::excesses(&kernel.figures, &codegen).is_empty();
    let (mut measurement, mut failure) = (None, None);
    if let Some(kernel) = prediction.kernels.iter().find(|kernel| ir.measure && is_over_limit(kernel)) {
        let name = quoted(&program[kernel.function].name);
        failure = Some(format!(
            "it cannot be measured: llc refuses it, as {name} is over a limit of the processor"
        ));
        notes.extend(failure.clone());
    } else if let Some(lowered) = for_measuring.filter(|_| !prediction.kernels.is_empty()) {
        let compiled = modules.compile(plan, &codegen, Form::Assembly, tools)?;
        measurement = Some(measured::measure(&mut program, &compiled, &codegen, plan.is_faithful())?);
        prediction = backend::predict(&program, lowered, &codegen);
    }

    let (mut kernels, mut left_out) = (Vec::new(), Vec::new());
    for kernel in &mut prediction.kernels {
        let name = &program[kernel.function].name;
        let mut notes = backend::excesses(&kernel.figures, &codegen);
        notes.extend(measurement.as_ref().and_then(|measurement| measurement.settle(name, kernel)));
        if options.filter.keeps_kernel(name) {
            let (reported, function) = (kernel.figures.clone(), Some(kernel.function));
            kernels.push(Kernel { name: name.clone(), reported, function, notes, ..Kernel::default() });
        } else {
            left_out.push(name.clone());
        }
    }
    let mut unit = Unit {
        source: modules.source.clone(),
        target: codegen.cpu.value.clone(),
        origin: if measurement.is_some() { Origin::Measured } else { Origin::Predicted },
        producer: facts.producer.clone(),
        code_object_version: codegen.cov.value,
        names_processor: true,
        kernels,
        left_out,
        failure,
        notes,
        symbols: Symbols::of(&program, modules.is_relocatable),
        program: Some(program),
        codegen: Some(codegen),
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
