//! `report`: each kernel's figures.

mod document;

use super::{Outcome, Purpose, Setup};
use crate::analysis::{self, Detail, Inputs, KernelEntry, Order};
use crate::names::Demangled;
use crate::support::note::Note;
use crate::support::problem::Problem;

/// The options of `report`.
#[derive(Debug, Clone, Default, clap::Args)]
#[non_exhaustive]
pub struct ReportOptions {
    /// Show every kernel in a table, not only the worst
    #[arg(long)]
    pub all: bool,
    /// Add each function's frame, flags and inferred attributes
    #[arg(long)]
    pub functions: bool,
    /// Order by name, or worst first in a figure such as scratch, spills, vgprs or waves [default: worst; JSON and CSV keep the input's order]
    #[arg(long, value_name = "KEY")]
    sort: Option<Order>,
}

/// The result of `report`.
pub struct Report {
    pub(crate) report: analysis::Report,
    pub(crate) options: analysis::Options,
    pub(crate) asked: ReportOptions,
}

impl Report {
    /// One for each kernel and code object, in input order unless they are sorted.
    pub fn kernels(&self) -> Vec<KernelEntry> {
        entries(&self.report).collect()
    }

    /// Orders it as `--sort` does: by `scratch`, `name` or another key.
    pub fn sorted(mut self, key: &str) -> Result<Self, Problem> {
        self.report.order = Some(key.parse().map_err(|problem: Problem| problem.at("sort"))?);
        Ok(self)
    }
}

impl Outcome for Report {
    fn problems(&self) -> &[Problem] {
        &self.report.problems
    }

    fn notes(&self) -> Vec<Note> {
        self.report.all_notes()
    }
}

pub fn entries(report: &analysis::Report) -> impl Iterator<Item = KernelEntry> {
    let names = Demangled::of(report.kernels().map(|(_, kernel)| kernel.name.as_str()));
    let kernels = report.listed().into_iter();
    kernels.map(move |(unit, kernel)| KernelEntry::named(unit, kernel, names.get(&kernel.name).into_owned()))
}

pub fn run(setup: &Setup, inputs: &Inputs<'_>, asked: &ReportOptions) -> Result<Report, Problem> {
    let options = setup.options(inputs, if asked.functions { Detail::Source } else { Detail::Figures })?;
    let mut report = setup.analyze(inputs, &options, Purpose::Describe);
    report.order = asked.sort;
    Ok(Report { report, options, asked: asked.clone() })
}
