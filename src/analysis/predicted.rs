//! A unit from IR: predicted, and then compiled as far as the options and the verdict need.

use super::measuring::Measurer;
use super::symbols::Symbols;
use super::unsettled::{self, Doubt};
use super::{Detail, Evidence, IrEvidence, Kernel, Modules, Options, Plan, Unit, assess, variables};
use crate::compilers::toolchain::{Tools, how_to_get};
use crate::compilers::worker::Module;
use crate::model::{self, LdsShare, Lowered, Measurement, Prediction};
use crate::names::quoted;
use crate::program::{FunctionId, Program};
use crate::support::note::{Note, NoteKind};
use crate::support::phrase::and_more;
use crate::support::problem::Problem;
use crate::target::{Codegen, Language, Measure, ModuleFacts};

/// Predicts the modules' kernels, and compiles those that the options call for.
pub fn predicted_unit(modules: &Modules<'_>, options: &Options, tools: &Tools) -> Result<Unit, Problem> {
    // A verdict seldom needs a compiler, so none is looked for until it does.
    let plan = match modules.measure(options) {
        Measure::All => modules.plan_to_compile(None, options, tools)?,
        Measure::Risky if options.criteria.is_none() => modules.plan_to_compile(None, options, tools)?,
        _ => modules.plan_to_predict(None, options, tools)?,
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
    let measure = plan.options.measure;
    let mut reading = Reading::of(modules, plan, options, tools)?;
    let mut unit = reading.unit(None);
    if !measure.is_on() || !options.filter.keeps_target(&unit.target) {
        return reading.finish(unit);
    }
    let mut wanted = Wanted::among(&mut unit, measure, options);
    if options.criteria.is_some() && unsettled::lacks_processor(&unit) {
        wanted.leave_open_without_processor();
    }
    if wanted.kernels.is_empty() {
        return reading.finish(wanted.marked(unit));
    }

    let mut plan = plan.clone();
    if plan.circumstances.runs.is_none() {
        match modules.with_compiler(plan.clone(), &reading.facts, tools) {
            // The model of the module's own compiler is closer than another compiler.
            Ok(own) if !own.is_faithful() => {
                return reading.finish(wanted.left_open(unit, &why_unfaithful(&own)));
            }
            Ok(own) if own.circumstances.runs == Some(reading.codegen.compiler.value) => plan = own,
            Ok(own) => return planned_unit(modules, &own, options, tools),
            Err(failure) => return reading.finish(wanted.left_open(unit, &failure.message)),
        }
    }
    if let Some(cause) = reading.why_uncompilable() {
        if options.ir.measure != Measure::All && options.criteria.is_some() {
            // The kernel that is refused fails whatever else it does.
            wanted.kernels.retain(|(_, name, _)| Some(name) != reading.refused.as_ref());
            return reading.finish(wanted.left_open(unit, &cause));
        }
        unit.notes.push(NoteKind::Uncompilable.note(format!("it cannot be measured: {cause}")));
        wanted.open = Some(format!("it cannot be measured: {cause}"));
        return reading.finish(wanted.marked(unit));
    }
    if options.criteria.is_some() && !plan.is_faithful() {
        wanted.leave_open(&why_unfaithful(&plan));
    }
    match reading.measured(unit, &plan, &wanted.ids()) {
        Ok(unit) => reading.finish(wanted.marked(unit)),
        Err(failure) if measure == Measure::All || options.criteria.is_none() => Err(failure),
        Err(failure) => {
            tools.interrupt().check()?;
            let unit = reading.unit(None);
            reading.finish(wanted.left_open(unit, &failure.message))
        }
    }
}

fn why_unfaithful(plan: &Plan) -> String {
    match plan.circumstances.stands_in_for {
        Some(meant) if plan.options.link => {
            format!("only {meant} links it as the build does; give the linked file")
        }
        Some(meant) => format!("it is for {meant}, which was not found; {}", how_to_get(meant)),
        None => "its compiler has no ld.lld beside it to link it with; give the object that it builds".into(),
    }
}

/// The kernels to compile.
struct Wanted {
    kernels: Vec<(FunctionId, String, Option<Doubt>)>,
    /// Why a verdict cannot be given, if it cannot.
    open: Option<String>,
}

impl Wanted {
    fn among(unit: &mut Unit, measure: Measure, options: &Options) -> Self {
        let doubts = unsettled::doubts(unit, options);
        let mut kernels = Vec::new();
        for (kernel, doubt) in unit.kernels.iter().zip(doubts) {
            if measure == Measure::All || doubt.is_some() {
                kernels.extend(kernel.function.map(|id| (id, kernel.name.clone(), doubt)));
            }
        }
        Self { kernels, open: None }
    }

    fn ids(&self) -> Vec<FunctionId> {
        self.kernels.iter().map(|&(id, ..)| id).collect()
    }

    /// Records that a verdict stays open for `cause`, if one hangs on these kernels.
    fn leave_open(&mut self, cause: &str) {
        let mut questions =
            self.kernels.iter().filter_map(|(_, name, doubt)| doubt.as_ref()?.question(&quoted(name)));
        if self.open.is_none()
            && let Some(first) = questions.next()
        {
            self.open = Some(format!("{first}{}, as {cause}", and_more(questions.count())));
        }
    }

    /// Compiling for the default processor would settle nothing about the real one.
    fn leave_open_without_processor(&mut self) {
        self.leave_open("nothing names its processor; pass --cpu or --device");
        if self.open.is_some() {
            self.kernels.clear();
        }
    }

    /// `unit` as predicted, since `cause` keeps these kernels from being compiled.
    fn left_open(mut self, mut unit: Unit, cause: &str) -> Unit {
        self.leave_open(cause);
        if self.open.is_none() && self.kernels.iter().any(|(_, _, doubt)| doubt.is_some()) {
            unit.notes
                .push(NoteKind::Unknown.note(format!("the kernels in doubt are only predicted, as {cause}")));
        }
        self.marked(unit)
    }

    fn marked(self, mut unit: Unit) -> Unit {
        if let Evidence::Ir(ir) = &mut unit.evidence {
            ir.unmeasured = self.open;
        }
        unit
    }
}

/// A module that has been read and lowered. Its program is lent to each unit that is made of it.
struct Reading<'a> {
    modules: &'a Modules<'a>,
    plan: &'a Plan,
    options: &'a Options,
    tools: &'a Tools,
    facts: ModuleFacts,
    codegen: Codegen,
    lowered: Lowered,
    as_written: Option<Program>,
    notes: Vec<Note>,
    /// That of the last unit.
    prediction: Prediction,
    /// A kernel that is over a limit of the processor.
    refused: Option<String>,
}

impl<'a> Reading<'a> {
    fn of(
        modules: &'a Modules<'a>,
        plan: &'a Plan,
        options: &'a Options,
        tools: &'a Tools,
    ) -> Result<Self, Problem> {
        let with_source = options.detail >= Detail::Source || plan.options.measure.is_on();
        let Module { facts, codegen, scanned, as_written, mut notes } =
            modules.read(plan, with_source, tools)?;
        let mut lowered = model::lower(scanned, &codegen);
        notes.append(&mut lowered.notes);
        notes.extend_from_slice(&modules.notes);
        let prediction = Prediction::default();
        Ok(Self {
            modules,
            plan,
            options,
            tools,
            facts,
            codegen,
            lowered,
            as_written,
            notes,
            prediction,
            refused: None,
        })
    }

    fn why_uncompilable(&self) -> Option<String> {
        Some(format!(
            "llc refuses it, since {} is over a limit of the processor",
            quoted(self.refused.as_ref()?)
        ))
    }

    /// Replaces the `predicted` unit by one in which `kernels` have the compiler's figures.
    fn measured(&mut self, predicted: Unit, plan: &Plan, kernels: &[FunctionId]) -> Result<Unit, Problem> {
        self.lowered.program = predicted.program.unwrap_or_default();
        let Self { modules, options, tools, .. } = *self;
        let measurer = Measurer {
            modules,
            plan,
            codegen: &self.codegen,
            wants_pressure: options.pressure || options.lists_source,
            tools,
        };
        let measurement = measurer.measure(&mut self.lowered.program, self.as_written.as_ref(), kernels)?;
        Ok(self.unit(Some(&measurement)))
    }

    fn unit(&mut self, measurement: Option<&Measurement>) -> Unit {
        let Self { modules, options, .. } = *self;
        self.prediction = model::predict(&self.lowered, &self.codegen);
        let program = std::mem::take(&mut self.lowered.program);
        let mut kernels = kernels(&program, &mut self.prediction, measurement, &self.codegen);
        let is_refused =
            |kernel: &&Kernel| !model::limit_violations(&kernel.reported, &self.codegen).is_empty();
        self.refused = kernels.iter().find(is_refused).map(|kernel| kernel.name.clone());
        let hidden = kernels.extract_if(.., |kernel| {
            !options.filter.keeps_kernel(&kernel.name) || !modules.shows(&kernel.name)
        });
        let left_out = hidden.map(|kernel| kernel.name).collect();
        // Clang leaves a call undefined only for the linker to resolve, also where it writes no wrapper.
        let is_from_clang =
            self.facts.producer.as_ref().is_some_and(|producer| producer.text.contains("clang"));
        let symbols = match &modules.command {
            Some(command) if command.is_linked() => Symbols::default(),
            _ => Symbols::of(&program, modules.is_relocatable || is_from_clang),
        };
        let mut unit = Unit {
            source: modules.source.clone(),
            target: self.codegen.cpu.value.clone(),
            producer: self.facts.producer.clone(),
            code_object_version: self.codegen.cov.value,
            kernels,
            left_out,
            notes: self.notes.clone(),
            program: Some(program),
            front_end: self.facts.front_end.or(modules.triton.as_ref().map(|_| Language::Triton)),
            triton: modules.triton.clone(),
            evidence: Evidence::Ir(Box::new(IrEvidence {
                codegen: self.codegen.clone(),
                module: self.facts.clone(),
                is_measured: measurement.is_some() && self.plan.options.measure == Measure::All,
                unmeasured: None,
                prediction: None,
                as_written: None,
                symbols,
            })),
        };
        assess::assess(&mut unit, options);
        unit
    }

    /// Gives the last unit what is to outlive the analysis.
    fn finish(self, mut unit: Unit) -> Result<Unit, Problem> {
        let detail = self.options.detail;
        if let Evidence::Ir(ir) = &mut unit.evidence {
            if detail >= Detail::Calls {
                ir.prediction = Some(self.prediction);
            }
            if detail >= Detail::Source {
                ir.as_written = self.as_written;
            }
        }
        if detail >= Detail::Program {
            variables::add_names(&mut unit, self.modules, self.plan, self.options, self.tools)?;
        }
        if detail < Detail::Calls {
            unit.program = None;
        }
        Ok(unit)
    }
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
        let mut reported = kernel.figures.clone();
        let function = Some(kernel.function);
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
