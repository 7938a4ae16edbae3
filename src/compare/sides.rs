//! The two sides of a comparison: each module predicted for the build that it is compared with.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::Breakdown;
use crate::analysis::{self, Detail, Modules, Options, Report, Unit};
use crate::problem::Problem;
use crate::symbol::quoted;
use crate::target::{BUILT_IN_RELEASE, Build, IrOptions, Target};
use crate::worker::{Form, Llvm};

#[derive(Default)]
pub struct Sides {
    pub predicted: Report,
    pub actual: Report,
    /// For each unit, a number that it shares with the units that it is compared with.
    pub predicted_builds: Vec<usize>,
    pub actual_builds: Vec<usize>,
    /// By predicted unit and kernel, where the real frames were measured.
    pub breakdowns: FxHashMap<(usize, usize), Breakdown>,
    /// Whether frames were asked of a compiler wherever a size differs.
    pub is_measured: bool,
    /// Those of the modules, before the filter.
    targets: BTreeSet<Target>,
}

/// With no `compiled` files, the modules are compiled. `options.ir` must then follow the compiler.
pub fn gather(ir: &Path, compiled: &[PathBuf], options: &Options, llvm: &dyn Llvm) -> Sides {
    let mut sides = Sides { is_measured: options.ir.measure || compiled.is_empty(), ..Sides::default() };
    let modules = analysis::read_modules(ir, options, llvm, &mut sides.predicted.problems);
    let mut builds: Vec<Build> = Vec::new();
    if !compiled.is_empty() {
        let figures_only = Options { ir: IrOptions::default(), detail: Detail::Figures, ..options.clone() };
        sides.actual = analysis::analyze(compiled, &figures_only, llvm);
        for unit in sides.actual.units.extract_if(.., |unit| unit.toolchain.is_some()) {
            sides.actual.problems.push(Problem::new(
                unit.source,
                "this is IR, and the files after the first must be compiled code; give several modules as one folder",
            ));
        }
        for build in sides.actual.units.iter().map(build_of) {
            let number = builds.iter().position(|known| *known == build).unwrap_or(builds.len());
            builds.extend((number == builds.len()).then_some(build));
            sides.actual_builds.push(number);
        }
    }
    for module in &modules {
        let outcome = match compiled {
            [] => sides.add_compiling(module, options, llvm),
            _ => sides.add_for_builds(module, &builds, modules.len() == 1, options, llvm),
        };
        sides.predicted.problems.extend(outcome.err().map(|cause| Problem::new(&module.source, cause)));
    }
    if sides.predicted.problems.is_empty()
        && sides.actual.problems.is_empty()
        && sides.predicted.kernels().next().is_none()
    {
        let cause = analysis::nothing_left(&options.filter, &sides.targets, &sides.predicted.units);
        sides.predicted.problems.push(Problem::new(ir.display(), cause));
    }
    sides
}

fn build_of(unit: &Unit) -> Build {
    Build {
        target: unit.names_processor.then(|| unit.target.clone()),
        producer: unit.producer.clone(),
        cov: unit.code_object_version,
        wave_size: unit.kernels.first().map(|kernel| kernel.reported.wave_size),
    }
}

/// Whether `--measure` would use the built-in compiler on code that names another release.
fn is_from_other_compiler(build: Option<&Build>, options: &Options) -> bool {
    let named = build.and_then(|build| build.producer.as_ref()?.release);
    options.ir.llc.is_none()
        && options.ir.llvm.is_none()
        && named.is_some_and(|release| release != BUILT_IN_RELEASE)
}

fn predict(
    module: &Modules,
    build: Option<&Build>,
    measure: bool,
    options: &Options,
    llvm: &dyn Llvm,
) -> Result<Unit, String> {
    let mut ir = IrOptions { built_as: build.cloned(), measure, ..options.ir.clone() };
    if is_from_other_compiler(build, options) {
        ir.compiler = None;
    }
    module.predict(&Options { ir, detail: Detail::Program, ..options.clone() }, llvm)
}

impl Sides {
    fn add_compiling(&mut self, module: &Modules, options: &Options, llvm: &dyn Llvm) -> Result<(), String> {
        let unit = predict(module, None, false, options, llvm)?;
        self.targets.insert(unit.target.clone());
        let is_wanted = options.filter.keeps_target(&unit.target);
        let Some(toolchain) = unit.toolchain.as_ref().filter(|_| is_wanted && !unit.kernels.is_empty())
        else {
            self.add_alone(unit, usize::MAX, options);
            return Ok(());
        };
        let object = analysis::compile(Form::Object, &module.members(), toolchain, &options.ir, llvm)?.object;
        let compiler = options.ir.llc.as_ref().map_or_else(
            || format!("the built-in LLVM {}", toolchain.llvm.value),
            |llc| llc.display().to_string(),
        );
        let actual = analysis::compiled_unit(
            &format!("{} through {compiler}", module.source),
            &object,
            options,
            llvm,
        )?;
        let build = self.actual.units.len();
        self.actual.units.push(actual);
        self.actual_builds.push(build);
        self.add(module, unit, (build, None), true, options, llvm);
        Ok(())
    }

    /// A module goes with the builds for its processor. A lone module that matches none goes with all.
    fn add_for_builds(
        &mut self,
        module: &Modules,
        builds: &[Build],
        is_alone: bool,
        options: &Options,
        llvm: &dyn Llvm,
    ) -> Result<(), String> {
        let named = match options.ir.cpu.clone() {
            None if builds.len() > 1 || !is_alone => module.named_target(options, llvm)?,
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
            let unit = predict(module, Some(&builds[number]), false, options, llvm)?;
            self.add(module, unit, (number, Some(&builds[number])), options.ir.measure, options, llvm);
        }
        if chosen.is_empty() {
            let unit = predict(module, None, false, options, llvm)?;
            self.targets.insert(unit.target.clone());
            self.add_alone(unit, builds.len(), options);
        }
        Ok(())
    }

    /// A unit that has nothing to be compared with.
    fn add_alone(&mut self, unit: Unit, build: usize, options: &Options) {
        if options.filter.keeps_target(&unit.target) {
            self.predicted.units.push(unit);
            self.predicted_builds.push(build);
        }
    }

    /// Measures the real frames only if a size differs, since that means compiling.
    fn add(
        &mut self,
        module: &Modules,
        unit: Unit,
        build: (usize, Option<&Build>),
        may_measure: bool,
        options: &Options,
        llvm: &dyn Llvm,
    ) {
        let actual =
            self.actual.units.iter().zip(&self.actual_builds).filter(|(_, number)| **number == build.0);
        let sizes: FxHashMap<&str, u64> = actual
            .flat_map(|(unit, _)| &unit.kernels)
            .map(|kernel| (kernel.name.as_str(), kernel.reported.scratch_bytes))
            .collect();
        let missed = |kernel: &analysis::Kernel| {
            sizes
                .get(kernel.name.as_str())
                .map(|&bytes| bytes as i64 - kernel.reported.scratch_bytes as i64)
                .filter(|&by| by != 0)
        };
        if may_measure && unit.kernels.iter().any(|kernel| missed(kernel).is_some()) {
            let measured = match is_from_other_compiler(build.1, options) {
                true => {
                    Err("the code is from another release than the built-in one; name its llc with --llc"
                        .into())
                }
                false => predict(module, build.1, true, options, llvm),
            };
            match measured {
                Ok(measured) => {
                    for (position, kernel) in unit.kernels.iter().enumerate() {
                        // A breakdown of some other compilation would explain nothing.
                        let breakdown = kernel.function.and_then(|id| Breakdown::of(id, &unit, &measured));
                        let breakdown =
                            breakdown.filter(|breakdown| Some(breakdown.total()) == missed(kernel));
                        if breakdown.is_none() && missed(kernel).is_some() {
                            let name = quoted(&kernel.name);
                            self.predicted.notes.push(format!("compiling the IR gives {name} another size, so the code may be from other IR or options"));
                        }
                        self.breakdowns.extend(
                            breakdown.map(|breakdown| ((self.predicted.units.len(), position), breakdown)),
                        );
                    }
                }
                Err(cause) => {
                    self.predicted.notes.push(format!("the differences could not be broken down: {cause}"))
                }
            }
        }
        self.predicted.units.push(unit);
        self.predicted_builds.push(build.0);
    }
}
