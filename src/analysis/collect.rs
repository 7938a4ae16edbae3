//! From paths to units.

use std::path::PathBuf;

use super::{Options, Report, compiled_unit, predicted_unit};
use crate::input::{self, Content};
use crate::problem::Problem;
use crate::worker::{Ir, Llvm};

/// Analyses all device code under `paths`. One unreadable input does not stop the others.
pub fn analyze(paths: &[PathBuf], options: &Options, llvm: &dyn Llvm) -> Report {
    let scan = input::scan(paths, |item| match item.content {
        Content::Ir => predicted_unit(&item.source, &[Ir(item.bytes)], item.target.as_ref(), options, llvm),
        Content::CodeObject | Content::Assembly => compiled_unit(&item.source, item.bytes, options, llvm),
    });
    let mut report = Report { units: scan.results, problems: scan.problems, notes: Vec::new() };
    report.units.retain(|unit| options.filter.keeps_target(&unit.target));
    if report.problems.is_empty() && report.kernels().next().is_none() {
        report.problems = paths.iter().map(|path| Problem::new(path.display(), "no kernel found")).collect();
    }
    report
}
