//! What a check could not look at. A check that could not look does not pass.

use crate::analysis::{Evidence, Kernel, Options, Origin, Report, Unit};
use crate::note::{Note, NoteKind};
use crate::problem::{Problem, ProblemKind};
use crate::symbol::OPENMP_PREFIX;

/// The modules that were only predicted although they were to be measured.
pub fn unmeasured(report: &Report) -> Vec<Problem> {
    let problem = |unit: &Unit| Some(ProblemKind::Tool.at(&unit.source, unit.ir()?.unmeasured.as_ref()?));
    report.units.iter().filter_map(problem).collect()
}

/// The code objects whose calls were needed and could not be read.
pub fn unread_calls(report: &Report) -> Option<Problem> {
    let mut unread = report.units.iter().filter_map(|unit| match &unit.evidence {
        Evidence::Compiled { unread: Some(cause), .. } => Some((&unit.source, cause)),
        _ => None,
    });
    let (source, cause) = unread.next()?;
    let others = match unread.count() {
        0 => String::new(),
        more => format!(", nor those of {more} more"),
    };
    Some(ProblemKind::Unchecked.at(source, format!("its calls could not be checked{others}: {cause}")))
}

pub fn unknown_registers(report: &Report) -> Option<Note> {
    let is_only_predicted = |unit: &Unit| {
        unit.origin() == Origin::Predicted && unit.ir().is_some_and(|ir| ir.unmeasured.is_none())
    };
    let text = "registers and spills are not known from IR; `--measure` checks them too";
    report.units.iter().any(is_only_predicted).then(|| NoteKind::Unknown.note(text))
}

pub fn assumed_runtime(report: &Report, options: &Options) -> Option<Note> {
    let depends_on_it =
        |kernel: &Kernel| kernel.name.starts_with(OPENMP_PREFIX) && kernel.reported.has_dynamic_stack();
    let matters =
        options.launch.runtime.is_none() && report.kernels().any(|(_, kernel)| depends_on_it(kernel));
    let text = "OpenMP kernels are judged here as if HIP launched them; pass --runtime openmp or openmp-amd";
    matters.then(|| NoteKind::Assumption.note(text))
}
