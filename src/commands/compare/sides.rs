//! The two sides of a comparison: each module predicted for the build that it is compared with.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::Breakdown;
use crate::analysis::{self, Detail, Inputs, Modules, Options, Plan, Report, Unit, planned_unit};
use crate::compilers::toolchain::Tools;
use crate::ir::llvm::{Form, Request};
use crate::names::quoted;
use crate::program::SizeRange;
use crate::support::note::NoteKind;
use crate::support::problem::{Problem, ProblemKind};
use crate::target::{Build, IrOptions, Measure, Target};

#[derive(Default)]
pub struct Sides {
    pub predicted: Report,
    pub actual: Report,
    /// For each unit, a number that it shares with the units that it is compared with, if there are any.
    pub predicted_builds: Vec<Option<usize>>,
    pub actual_builds: Vec<usize>,
    /// By predicted unit and kernel, where the real frames were measured.
    pub breakdowns: FxHashMap<(usize, usize), Breakdown>,
    /// Whether frames were asked of a compiler wherever a size differs.
    pub is_measured: bool,
    /// Those of the modules, before the filter.
    targets: BTreeSet<Target>,
}

/// With no `compiled` files, the modules are compiled.
pub fn gather(ir: &Inputs<'_>, compiled: &Inputs<'_>, options: &Options, tools: &Tools) -> Sides {
    let mut sides =
        Sides { is_measured: options.ir.measure.is_on() || compiled.is_empty(), ..Sides::default() };
    let modules = ir.modules(options, tools, &mut sides.predicted.problems);
    let mut builds: Vec<Build> = Vec::new();
    if !compiled.is_empty() {
        let figures_only = Options { ir: IrOptions::default(), detail: Detail::Figures, ..options.clone() };
        sides.actual = analysis::analyze(compiled, &figures_only, tools);
        for unit in sides.actual.units.extract_if(.., |unit| unit.codegen().is_some()) {
            sides.actual.problems.push(ProblemKind::Input.at(
                unit.source,
                "this is IR, and the files after the first must be compiled code; give several modules as one folder",
            ));
        }
        for build in sides.actual.units.iter().map(build_of) {
            let number = builds.iter().position(|known| *known == build).unwrap_or(builds.len());
            if number == builds.len() {
                builds.push(build);
            }
            sides.actual_builds.push(number);
        }
    }
    for module in &modules {
        let outcome = if compiled.is_empty() {
            sides.add_compiling(module, options, tools)
        } else {
            sides.add_for_builds(module, &builds, modules.len() == 1, options, tools)
        };
        sides.predicted.problems.extend(outcome.err().map(|cause| cause.at(&module.source)));
    }
    if sides.predicted.problems.is_empty()
        && sides.actual.problems.is_empty()
        && sides.predicted.kernels().next().is_none()
    {
        let cause = analysis::nothing_left(&options.filter, &sides.targets, &sides.predicted.units);
        sides.predicted.problems.push(ProblemKind::NoKernel.at(ir.names().join(", "), cause));
    }
    sides
}

fn build_of(unit: &Unit) -> Build {
    Build {
        target: unit.names_processor().then(|| unit.target.clone()),
        producer: unit.producer.clone(),
        cov: unit.code_object_version,
        wave_size: unit.kernels.first().map(|kernel| kernel.reported.wave_size),
    }
}

/// Predicts, or measures, by a plan that may have been made for the other.
fn analyze(
    module: &Modules<'_>,
    plan: &Plan,
    measure: bool,
    options: &Options,
    tools: &Tools,
) -> Result<Unit, Problem> {
    let measure = if measure { Measure::All } else { Measure::Nothing };
    let plan = Plan { options: IrOptions { measure, ..plan.options.clone() }, ..plan.clone() };
    planned_unit(module, &plan, &Options { detail: Detail::Program, ..options.clone() }, tools)
}

fn predict(
    module: &Modules<'_>,
    build: Option<&Build>,
    options: &Options,
    tools: &Tools,
) -> Result<Unit, Problem> {
    analyze(module, &module.plan_to_predict(build, options, tools)?, false, options, tools)
}

impl Sides {
    fn add_compiling(
        &mut self,
        module: &Modules<'_>,
        options: &Options,
        tools: &Tools,
    ) -> Result<(), Problem> {
        let plan = module.plan_to_compile(None, options, tools)?;
        let unit = analyze(module, &plan, false, options, tools)?;
        self.targets.insert(unit.target.clone());
        let is_wanted = options.filter.keeps_target(&unit.target) && !unit.kernels.is_empty();
        let (Some(codegen), true) = (unit.codegen(), is_wanted) else {
            self.add_alone(unit, options);
            return Ok(());
        };
        let object = module.compile(&plan, codegen, &Request::whole(Form::Object), tools)?.object;
        let source = format!("{} through {}", module.source, plan.backend);
        let mut actual = analysis::compiled_unit(&source, &object, options, tools.llvm())?;
        if !plan.is_faithful() {
            for kernel in &mut actual.kernels {
                kernel.reported.scratch_exact = false;
                kernel.reported.scratch_range = SizeRange::default();
            }
        }
        let build = self.actual.units.len();
        self.actual.units.push(actual);
        self.actual_builds.push(build);
        self.add(unit, build, Some(|| analyze(module, &plan, true, options, tools)));
        Ok(())
    }

    /// A module goes with the builds for its processor. A lone module that matches none goes with all.
    fn add_for_builds(
        &mut self,
        module: &Modules<'_>,
        builds: &[Build],
        is_alone: bool,
        options: &Options,
        tools: &Tools,
    ) -> Result<(), Problem> {
        let named = match options.ir.cpu.clone() {
            None if builds.len() > 1 || !is_alone => module.named_target(options, tools)?,
            named => named.or_else(|| module.target.clone()),
        };
        let is_own = |number: &usize| {
            let both = named.as_ref().zip(builds[*number].target.as_ref());
            both.is_none_or(|(own, built)| own.selects(built))
        };
        let mut chosen: Vec<usize> = (0..builds.len()).filter(is_own).collect();
        if chosen.is_empty() && is_alone && options.ir.cpu.is_none() {
            chosen.extend(0..builds.len());
        }
        for &number in &chosen {
            let build = Some(&builds[number]);
            // A missing or broken toolchain is an error even where no size turns out to differ.
            let plan = options
                .ir
                .measure
                .is_on()
                .then(|| module.plan_to_compile(build, options, tools))
                .transpose()?;
            let measure = plan.map(|plan| {
                move || match plan.circumstances.stands_in_for {
                    Some(meant) => Err(Problem::tool(format!(
                        "the code is from {meant}; name its llc with --llc, or pass --toolchain"
                    ))),
                    None => analyze(module, &plan, true, options, tools),
                }
            });
            self.add(predict(module, build, options, tools)?, number, measure);
        }
        if chosen.is_empty() {
            let unit = predict(module, None, options, tools)?;
            self.targets.insert(unit.target.clone());
            self.add_alone(unit, options);
        }
        Ok(())
    }

    /// A unit that has nothing to be compared with.
    fn add_alone(&mut self, unit: Unit, options: &Options) {
        if options.filter.keeps_target(&unit.target) {
            self.predicted.units.push(unit);
            self.predicted_builds.push(None);
        }
    }

    /// Measures the real frames only if a size differs, since that means compiling.
    fn add(&mut self, unit: Unit, build: usize, measure: Option<impl FnOnce() -> Result<Unit, Problem>>) {
        let actual =
            self.actual.units.iter().zip(&self.actual_builds).filter(|(_, number)| **number == build);
        let sizes: FxHashMap<&str, u64> = actual
            .flat_map(|(unit, _)| &unit.kernels)
            .map(|kernel| (kernel.name.as_str(), kernel.reported.scratch_bytes))
            .collect();
        // For each kernel, the actual size less the predicted, where they differ.
        let misses: Vec<Option<i64>> = (unit.kernels.iter())
            .map(|kernel| {
                Some(*sizes.get(kernel.name.as_str())? as i64 - kernel.reported.scratch_bytes as i64)
            })
            .map(|miss| miss.filter(|&bytes| bytes != 0))
            .collect();
        if let Some(measure) = measure
            && misses.iter().any(Option::is_some)
        {
            match measure() {
                Ok(measured) => self.add_breakdowns(&unit, &measured, &misses),
                Err(fault) => {
                    self.note(format!("the differences could not be broken down: {}", fault.message))
                }
            }
        }
        self.predicted.units.push(unit);
        self.predicted_builds.push(Some(build));
    }

    /// `unit` is the next to be added.
    fn add_breakdowns(&mut self, unit: &Unit, measured: &Unit, misses: &[Option<i64>]) {
        for (position, (kernel, miss)) in unit.kernels.iter().zip(misses).enumerate() {
            let Some(miss) = *miss else { continue };
            match kernel.function.and_then(|id| Breakdown::of(id, unit, measured)) {
                Some(breakdown) if breakdown.total() == miss => {
                    self.breakdowns.insert((self.predicted.units.len(), position), breakdown);
                }
                // A breakdown of some other compilation would explain nothing.
                _ => self.note(format!(
                    "compiling the IR gives {} another size, so the code may be from other IR or options",
                    quoted(&kernel.name)
                )),
            }
        }
    }

    fn note(&mut self, text: String) {
        self.predicted.notes.push(NoteKind::Comparison.note(text));
    }
}
