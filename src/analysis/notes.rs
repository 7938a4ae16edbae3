//! Says so where an option or a setting had no effect, which would otherwise pass for a check that was made.

use std::cell::LazyCell;

use rayon::prelude::*;

use super::{Budget, Kernel, Options, Origin, Report, Unit};
use crate::phrase::did_you_mean;
use crate::problem::Problem;
use crate::symbol::{NameGlob, OPENMP_PREFIX, short_name};
use crate::toolchain::Tools;

impl Report {
    pub(super) fn note_idle_options(&mut self, options: &Options, tools: &Tools) {
        if self.kernels().next().is_none() {
            return;
        }
        let has = |origin| self.units.iter().any(|unit| unit.origin == origin);
        let mut notes = Vec::new();
        if let Some(device) = options.launch.device
            && !self.units.iter().any(|unit| device.runs(&unit.target))
        {
            notes.push(format!("none of this code is for the {device}, which runs {}", device.processor()));
        }
        if options.ir.link && has(Origin::Compiled) {
            notes.push(
                "--link takes only IR; link objects first, with `ld.lld -shared`, and give the result".into(),
            );
        }
        if tools.llc().is_some() && !options.ir.measure && has(Origin::Predicted) {
            notes.push("--llc only chose the release to model; with --measure, it compiles".into());
        }

        let globs = options
            .filter
            .kernels
            .iter()
            .filter(|glob| options.filter.kernels.len() > 1 && !self.has_kernel(glob));
        notes.extend(globs.map(|glob| format!("--kernel `{}` matches no kernel", glob.as_str())));
        let targets = options
            .filter
            .targets
            .iter()
            .filter(|wanted| !self.units.iter().any(|unit| wanted.selects(&unit.target)));
        notes.extend(targets.map(|target| format!("--target {target} matches no code")));
        self.notes.extend(notes);
    }

    /// For output that says what a launch gets.
    pub fn note_assumed_runtime(&mut self, options: &Options) {
        let depends_on_it =
            |kernel: &Kernel| kernel.name.starts_with(OPENMP_PREFIX) && kernel.reported.has_dynamic_stack();
        if options.launch.runtime.is_none() && self.kernels().any(|(_, kernel)| depends_on_it(kernel)) {
            self.notes.push(
                "OpenMP kernels are judged here as if HIP launched them; pass --runtime openmp or openmp-amd"
                    .into(),
            );
        }
    }

    /// For a check, which must not pass on a prediction where it was asked to measure.
    pub fn require_measurements(&mut self) {
        let predicted = self.units.iter().filter(|unit| unit.origin == Origin::Predicted);
        self.problems
            .extend(predicted.filter_map(|unit| Some(Problem::new(&unit.source, unit.failure.as_ref()?))));
    }

    pub fn has_kernel(&self, glob: &NameGlob) -> bool {
        self.units.par_iter().any(|unit| unit.kernels.iter().any(|kernel| glob.matches(&kernel.name)))
    }

    /// The units must still have their programs.
    pub fn note_idle_facts(&mut self, options: &Options) {
        let names = || {
            let programs = self.units.iter().flat_map(|unit| unit.program.iter().chain(&unit.source_program));
            programs.flat_map(|program| &program.functions).map(|function| function.name.as_str())
        };
        let readable = LazyCell::new(|| names().map(short_name).collect::<Vec<_>>());
        for (table, key) in options.facts.keys().filter(|(_, key)| !names().any(|name| key.matches(name))) {
            let key = key.as_str();
            let hint = did_you_mean(key, readable.iter().map(|name| &**name).chain(names()));
            self.notes.push(format!(
                "`{key}` in [facts.{table}] matches no function here, so it is not used{hint}"
            ));
        }
    }

    pub fn note_idle_budgets(&mut self, options: &Options, budgets: &[Budget]) {
        for (number, budget) in (1..).zip(budgets).filter(|(_, budget)| budget.is_within(&options.filter)) {
            let covers = |unit: &Unit| {
                let mut names = unit.kernels.iter().map(|kernel| &kernel.name).chain(&unit.left_out);
                names.any(|name| budget.covers(name, &unit.target))
            };
            if !self.units.par_iter().any(covers) {
                self.notes
                    .push(format!("[[budget]] number {number} of the configuration limits no kernel here"));
            }
        }
    }

    /// Says what the lints cannot check. Without a kernel's calls they would pass what they should not.
    pub fn note_gaps_for_lints(&mut self, options: &Options) {
        self.note_assumed_runtime(options);
        self.require_measurements();
        if self.units.iter().any(|unit| unit.origin == Origin::Predicted && unit.failure.is_none()) {
            self.notes.push("registers and spills are not known from IR; `--measure` checks them too".into());
        }
        let mut unread =
            self.units.iter().filter(|unit| unit.origin == Origin::Compiled && unit.failure.is_some());
        if let Some(first) = unread.next() {
            let others = match unread.count() {
                0 => String::new(),
                more => format!(", nor those of {more} more"),
            };
            let cause = first.failure.as_deref().unwrap_or_default();
            self.problems.push(Problem::new(
                &first.source,
                format!("its calls could not be checked{others}: {cause}"),
            ));
        }
    }
}
