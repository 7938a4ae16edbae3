//! The two sides of a comparison: each module predicted for the build that it is compared with.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::Breakdown;
use crate::analysis::{self, Detail, Options, Report, Unit};
use crate::input::{self, Content};
use crate::problem::Problem;
use crate::target::{Build, IrOptions, Target};
use crate::worker::{Ir, Llvm};

#[derive(Default)]
pub struct Sides {
    pub predicted: Report,
    pub actual: Report,
    /// For each unit, a number that it shares with the units that it is compared with.
    pub predicted_builds: Vec<usize>,
    pub actual_builds: Vec<usize>,
    /// By predicted unit and kernel, where the real frames were measured.
    pub breakdowns: FxHashMap<(usize, usize), Breakdown>,
}

struct Module {
    source: String,
    bytes: Vec<u8>,
    wrapped_for: Option<Target>,
}

/// With no `compiled` files, the modules are compiled. `options.ir` must then follow the compiler.
pub fn gather(ir: &Path, compiled: &[PathBuf], options: &Options, llvm: &dyn Llvm) -> Sides {
    let mut sides = Sides::default();
    let modules = read_modules(ir, &mut sides.predicted.problems);
    let mut builds: Vec<Build> = Vec::new();
    if !compiled.is_empty() {
        let figures_only = Options { ir: IrOptions::default(), detail: Detail::Figures, ..options.clone() };
        sides.actual = analysis::analyze(compiled, &figures_only, llvm);
        for unit in sides.actual.units.extract_if(.., |unit| unit.toolchain.is_some()) {
            sides.actual.problems.push(Problem::new(
                unit.source,
                "this is IR; the files after the first must be compiled code",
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
        let cause = if options.filter.is_empty() {
            "no kernel found"
        } else {
            "no kernel matches --kernel and --target"
        };
        sides.predicted.problems.push(Problem::new(ir.display(), cause));
    }
    sides
}

fn read_modules(path: &Path, problems: &mut Vec<Problem>) -> Vec<Module> {
    let scan = input::scan(&[path.to_owned()], |item| {
        let module = || Module {
            source: item.source.clone(),
            bytes: item.bytes.to_vec(),
            wrapped_for: item.target.clone(),
        };
        Ok((item.content == Content::Ir).then(module))
    });
    let is_all_compiled = !scan.results.is_empty() && scan.results.iter().all(Option::is_none);
    problems.extend(scan.problems);
    problems.extend(
        is_all_compiled
            .then(|| Problem::new(path.display(), "this is compiled code; the first file must be IR")),
    );
    scan.results.into_iter().flatten().collect()
}

fn build_of(unit: &Unit) -> Build {
    Build {
        target: unit.target.clone(),
        producer: unit.producer.clone(),
        cov: unit.code_object_version,
        wave_size: unit.kernels.first().map(|kernel| kernel.reported.wave_size),
    }
}

impl Module {
    fn predict(
        &self,
        build: Option<&Build>,
        measure: bool,
        options: &Options,
        llvm: &dyn Llvm,
    ) -> Result<Unit, String> {
        let ir = IrOptions { built_as: build.cloned(), measure, ..options.ir.clone() };
        let options = Options { ir, detail: Detail::Program, ..options.clone() };
        analysis::predicted_unit(&self.source, &[Ir(&self.bytes)], self.wrapped_for.as_ref(), &options, llvm)
    }
}

impl Sides {
    fn add_compiling(&mut self, module: &Module, options: &Options, llvm: &dyn Llvm) -> Result<(), String> {
        let unit = module.predict(None, false, options, llvm)?;
        let Some(toolchain) = unit
            .toolchain
            .as_ref()
            .filter(|_| options.filter.keeps_target(&unit.target) && !unit.kernels.is_empty())
        else {
            return Ok(());
        };
        let object = analysis::compile(&[Ir(&module.bytes)], toolchain, &options.ir, llvm)?.object;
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
        module: &Module,
        builds: &[Build],
        is_alone: bool,
        options: &Options,
        llvm: &dyn Llvm,
    ) -> Result<(), String> {
        let named = match options.ir.cpu.clone().or_else(|| module.wrapped_for.clone()) {
            None if builds.len() > 1 || !is_alone => {
                llvm.read(&[Ir(&module.bytes)], &options.ir, false)?.facts.target
            }
            named => named,
        };
        let is_own =
            |number: &usize| named.as_ref().is_none_or(|target| target.selects(&builds[*number].target));
        let mut chosen: Vec<usize> = (0..builds.len()).filter(is_own).collect();
        if chosen.is_empty() && is_alone && options.ir.cpu.is_none() {
            chosen.extend(0..builds.len());
        }
        for &number in &chosen {
            let unit = module.predict(Some(&builds[number]), false, options, llvm)?;
            self.add(module, unit, (number, Some(&builds[number])), options.ir.measure, options, llvm);
        }
        if chosen.is_empty() {
            let unit = module.predict(None, false, options, llvm)?;
            if options.filter.keeps_target(&unit.target) {
                self.add(module, unit, (builds.len(), None), false, options, llvm);
            }
        }
        Ok(())
    }

    /// Measures the real frames only if a size differs, since that means compiling.
    fn add(
        &mut self,
        module: &Module,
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
            match module.predict(build.1, true, options, llvm) {
                Ok(measured) => {
                    for (position, kernel) in unit.kernels.iter().enumerate() {
                        // A breakdown of some other compilation would explain nothing.
                        let breakdown = kernel.function.and_then(|id| Breakdown::of(id, &unit, &measured));
                        let breakdown =
                            breakdown.filter(|breakdown| Some(breakdown.total()) == missed(kernel));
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
