//! What every command works with: the user's options, the settings file, and the compilers.

use merge::Merge;

use super::{Config, Options, Purpose};
use crate::analysis::{self, Detail, Filter, Inputs, Report};
use crate::commands::lint::{self, Finding};
use crate::compilers::toolchain::{Tools, Wanted};
use crate::containers::inductors_left_out;
use crate::support::log;
use crate::support::problem::Problem;
use crate::target::IrOptions;

pub struct Setup {
    /// These win over the settings file.
    pub given: Options,
    pub config: Config,
    pub tools: Tools,
    /// Whatever the command, a page says all that `why` and `lint` say.
    pub is_for_page: bool,
}

impl Setup {
    pub fn new(tools: Tools) -> Self {
        Self { given: Options::default(), config: Config::default(), tools, is_for_page: false }
    }

    /// Takes the options of a whole run, and the nearest settings file unless they name one.
    pub fn prepare(&mut self, options: Options, inputs: &Inputs<'_>) -> Result<(), Problem> {
        log::show(options.verbose);
        if options.config.is_none() {
            self.config = Config::nearest(inputs)?;
        }
        self.add(options)
    }

    /// Lays more options over those that it has, and opens the files that they name.
    pub fn add(&mut self, options: Options) -> Result<(), Problem> {
        let earlier = std::mem::replace(&mut self.given, options.clone());
        self.given.merge(earlier);
        if options.verbose {
            log::show(true);
        }
        if let Some(file) = &options.config {
            self.config = Config::load(file)?;
        }
        if let Some(folder) = &options.toolchain {
            self.tools.use_toolchain(folder)?;
        }
        if let Some(program) = &options.llc {
            self.tools.use_llc(program, self.ir_options().llvm)?;
        }
        Ok(())
    }

    fn ir_options(&self) -> IrOptions {
        let mut settings = self.given.ir.clone();
        settings.merge(self.config.ir.clone());
        settings.into()
    }

    pub(super) fn options(&self, inputs: &Inputs<'_>, detail: Detail) -> Result<analysis::Options, Problem> {
        if inputs.is_empty() {
            return Err(Problem::setting("there is no input"));
        }
        if inputs.has_idle_compilation() {
            return Err(Problem::setting(
                "--compiler and the arguments after `--` are for a source file that is given without -p",
            ));
        }
        let ir = self.ir_options();
        // A release that nothing here can compile for is one error, not one for each file.
        if ir.measure.is_on() && !inputs.has_sources() {
            self.tools.select(Wanted { asked: ir.llvm, ..Wanted::default() })?;
        }
        Ok(analysis::Options {
            ir,
            launch: self.given.launch.clone().with_traces(&self.given.trace)?.or(&self.config.launch),
            facts: self.config.facts.clone(),
            filter: Filter { kernels: self.given.kernel.clone(), targets: self.given.target.clone() },
            detail: if self.is_for_page { Detail::Source } else { detail },
            criteria: None,
            pressure: false,
            counts_code: false,
            only_spills: false,
            lists_source: self.is_for_page,
            source_roots: self.given.source_root.clone(),
        })
    }

    /// For a command with two sides. The compiler and its arguments come with `new`, and serve the sources of either.
    pub(super) fn options_for_sides(
        &self,
        old: &Inputs<'_>,
        new: &Inputs<'_>,
    ) -> Result<analysis::Options, Problem> {
        if new.is_empty() || new.has_sources() || !old.has_sources() {
            return self.options(new, Detail::Calls);
        }
        let sources =
            Inputs { paths: old.paths.clone(), compilation: new.compilation.clone(), ..Inputs::default() };
        self.options(&sources, Detail::Calls)
    }

    pub(super) fn analyze(
        &self,
        inputs: &Inputs<'_>,
        options: &analysis::Options,
        purpose: Purpose,
    ) -> Report {
        let mut report = log::timed("analysing", || analysis::analyze(inputs, options, &self.tools));
        self.conclude(&mut report, options, purpose);
        report.notes.extend(inductors_left_out(&inputs.paths));
        report
    }

    /// What `lint` would find under the settings file.
    pub fn findings(&self, report: &Report, options: &analysis::Options) -> Vec<Finding> {
        lint::check(report, options, &self.config.lint, &self.config.budget)
    }
}
