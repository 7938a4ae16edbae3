//! What every command works with: the user's options laid over the configuration.

use super::{Config, IrSettings, Stop};
use crate::analysis::{self, Detail, Filter, Inputs, Options, Report};
use crate::commands::lint::{self, Finding};
use crate::compilers::toolchain::{Tools, Wanted};
use crate::launch;
use crate::support::note::NoteKind;
use crate::target::Compiler;

pub struct Setup {
    /// These two win over the configuration's sections of the same names.
    pub ir: IrSettings,
    pub launch: launch::Settings,
    pub filter: Filter,
    pub source_roots: Vec<std::path::PathBuf>,
    pub config: Config,
    pub tools: Tools,
    /// Whatever the command, a page says all that `why` and `lint` say.
    pub is_for_page: bool,
}

impl Setup {
    pub fn new(tools: Tools) -> Self {
        Self {
            ir: IrSettings::default(),
            launch: launch::Settings::default(),
            filter: Filter::default(),
            source_roots: Vec::new(),
            config: Config::default(),
            tools,
            is_for_page: false,
        }
    }

    /// The release that the user asks to model.
    pub fn asked_release(&self) -> Option<Compiler> {
        self.ir.over(&self.config.ir).llvm
    }

    pub(super) fn options(&self, inputs: &Inputs<'_>, detail: Detail) -> Result<Options, Stop> {
        if inputs.is_empty() {
            return Err(Stop::Usage("there is no input".into()));
        }
        let ir = self.ir.over(&self.config.ir);
        // A release that nothing here can compile for is one error, not one for each file.
        if ir.measure.is_on() && inputs.build.is_none() {
            self.tools.select(Wanted { asked: ir.llvm, ..Wanted::default() })?;
        }
        let launch = self.launch.clone().or(&self.config.launch);
        Ok(Options {
            ir,
            launch,
            facts: self.config.facts.clone(),
            filter: self.filter.clone(),
            detail: if self.is_for_page { Detail::Source } else { detail },
            pressure: false,
            source_roots: self.source_roots.clone(),
            lists_source: self.is_for_page,
        })
    }

    /// What `lint` would find under the configuration.
    pub fn findings(&self, report: &Report, options: &Options) -> Vec<Finding> {
        lint::check(report, options, &self.config.lint, &self.config.budget)
    }

    pub(super) fn analyze(&self, inputs: &Inputs<'_>, options: &Options) -> Report {
        let mut report = analysis::analyze(inputs, options, &self.tools);
        let is_all_compiled = !report.units.is_empty() && report.units.iter().all(|unit| unit.ir().is_none());
        if self.ir.describes_compiler() && is_all_compiled {
            let text =
                "the options for IR change nothing in compiled code; --target chooses among processors";
            report.notes.push(NoteKind::IdleSetting.note(text));
        }
        report
    }
}
