//! The end of every analysis: what could not be checked, and which options had no effect.
//!
//! A check that could not look does not pass.

use super::Setup;
use crate::analysis::{
    Budget, Detail, Evidence, Kernel, Limits, Metric, Options, Origin, Report, Unit, Unread, idle,
    must_be_linked, selection, settle_launches,
};
use crate::codeobject::machine::may_grow_stack;
use crate::names::quoted;
use crate::support::note::{Note, NoteKind};
use crate::support::problem::{Problem, ProblemKind};
use crate::target::Language;

/// What the figures are wanted for, which decides what must not be left open.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// They are shown as far as they are known.
    Describe,
    /// They are shown beside those of another build.
    Diff,
    /// Variants are compared with them.
    Advise,
    Lint,
    /// They are held against those of another build.
    Record,
    /// The new side of a gate, which must also keep to the budgets.
    Gate,
}

impl Setup {
    pub(super) fn conclude(&self, report: &mut Report, options: &Options, purpose: Purpose) {
        report.settings_file.clone_from(&self.config.file);
        // A baseline is filtered by the globs alone, and both sides must have the same kernels.
        if !matches!(purpose, Purpose::Diff | Purpose::Record | Purpose::Gate) {
            selection::keep_closest(report, &options.filter.kernels);
        }
        report.label_kernels();
        let ambiguous = self.ambiguous_names(report, options, purpose);
        report.problems.extend(ambiguous);
        settle_launches(report, options);
        let notes = self.remarks(report, options, purpose);
        report.notes.extend(notes);
        let gaps = self.gaps(report, purpose);
        report.problems.extend(gaps);
    }

    /// What keeps `report` from serving its purpose in full.
    pub fn gaps(&self, report: &Report, purpose: Purpose) -> Vec<Problem> {
        use Purpose::*;
        let mut gaps = Vec::new();
        if !matches!(purpose, Describe | Diff) {
            gaps.extend(unmeasured(report));
        }
        if matches!(purpose, Lint | Gate) {
            gaps.extend(unchecked_budget(report, &self.config.budget));
        }
        if matches!(purpose, Lint | Record | Gate) {
            gaps.extend(must_be_linked(report));
            gaps.extend(unread_calls(report));
            gaps.extend(unsized_lds(report));
        }
        gaps
    }

    fn ambiguous_names(&self, report: &Report, options: &Options, purpose: Purpose) -> Vec<Problem> {
        let mut globs = Vec::from_iter(options.launch.overrides.iter().map(|entry| &entry.kernel));
        if matches!(purpose, Purpose::Lint | Purpose::Gate) {
            globs.extend(self.config.budget.iter().filter_map(Budget::kernel));
        }
        if purpose == Purpose::Lint {
            globs.extend(self.config.lint.kernel_globs());
        }
        let file = self.config.file.as_deref().unwrap_or("the settings".as_ref()).display();
        let problems = globs.into_iter().filter_map(|glob| selection::ambiguous_setting(glob, report));
        problems.map(|problem| problem.at(&file)).collect()
    }

    fn remarks(&self, report: &Report, options: &Options, purpose: Purpose) -> Vec<Note> {
        let mut notes = idle::options(report, options, &self.tools);
        let is_all_compiled = !report.units.is_empty() && report.units.iter().all(|unit| unit.ir().is_none());
        if self.given.ir.describes_compiler() && is_all_compiled {
            let text =
                "the options for IR change nothing in compiled code; --target chooses among processors";
            notes.push(NoteKind::IdleSetting.note(text));
        }
        notes.extend(unknown_pressure(report, options));
        if options.detail >= Detail::Program {
            notes.extend(idle::facts(report, options));
        }
        let has_findings = purpose == Purpose::Lint || self.is_for_page;
        if has_findings || purpose == Purpose::Gate {
            notes.extend(idle::budgets(report, options, &self.config.budget));
        }
        if has_findings && options.only_predicts() {
            notes.extend(unknown_registers(report));
        }
        notes
    }
}

/// The modules that were only predicted although they were to be measured, or a verdict hangs on that.
fn unmeasured(report: &Report) -> Vec<Problem> {
    let problem = |unit: &Unit| Some(ProblemKind::Tool.at(&unit.source, unit.ir()?.unmeasured.as_ref()?));
    report.units.iter().filter_map(problem).collect()
}

/// Triton's kernels whose metadata is missing. All their LDS is in that, and they often ask for too much.
fn unsized_lds(report: &Report) -> Vec<Problem> {
    let lacking = report
        .kernels()
        .filter(|(unit, kernel)| kernel.has_unknown_lds() && unit.language_of(kernel) == Language::Triton);
    let cause = "it uses LDS whose size is only in the .json that Triton keeps beside it in its cache; \
                 give that folder, or pass --dynamic-lds";
    lacking.map(|(unit, _)| ProblemKind::Unchecked.at(&unit.source, cause)).collect()
}

/// The compiled code whose calls were needed and could not be read.
fn unread_calls(report: &Report) -> Option<Problem> {
    let mut unread = report.units.iter().filter_map(|unit| Some((&unit.source, why_unread(unit)?)));
    let (source, cause) = unread.next()?;
    let others = match unread.count() {
        0 => String::new(),
        more => format!(", nor those of {more} more"),
    };
    Some(ProblemKind::Unchecked.at(source, format!("its calls could not be checked{others}: {cause}")))
}

fn why_unread(unit: &Unit) -> Option<String> {
    let Evidence::Compiled { unread, .. } = &unit.evidence else { return None };
    // Code that no worker could read is passed on its descriptor alone only where that bounds the stack.
    let is_unchecked = |kernel: &&Kernel| kernel.function.is_none() && may_grow_stack(&kernel.reported);
    let unchecked = unit.kernels.iter().find(is_unchecked);
    match (unread, unchecked) {
        (Some(Unread { cause, is_worker_at_fault: true }), _) | (Some(Unread { cause, .. }), Some(_)) => {
            Some(cause.clone())
        }
        (None, Some(kernel)) => Some(format!("the code of {} could not be followed", quoted(&kernel.name))),
        (_, None) => None,
    }
}

/// The first kernel that has a budget for a figure which is not known.
fn unchecked_budget(report: &Report, budgets: &[Budget]) -> Option<Problem> {
    report.kernels().find_map(|(unit, kernel)| {
        // Why it was not compiled has been said.
        if unit.ir().is_some_and(|ir| ir.unmeasured.is_some()) {
            return None;
        }
        let metric = Limits::of(budgets, &kernel.name, &unit.target).unchecked_for(kernel)?;
        let remedy = match metric {
            Metric::Needed => "state its depths and targets under [facts]",
            _ => "pass compiled code, or leave out --measure=false",
        };
        let cause =
            format!("{} has a budget for {metric}, which is not known here; {remedy}", quoted(&kernel.name));
        Some(ProblemKind::Unchecked.at(&unit.source, cause))
    })
}

fn unknown_registers(report: &Report) -> Option<Note> {
    let is_only_predicted = |unit: &Unit| {
        unit.origin() == Origin::Predicted && unit.ir().is_some_and(|ir| ir.unmeasured.is_none())
    };
    let text = "registers and spills are not known from IR; `--measure` checks them too";
    report.units.iter().any(is_only_predicted).then(|| NoteKind::Unknown.note(text))
}

fn unknown_pressure(report: &Report, options: &Options) -> Option<Note> {
    let is_predicted = |(unit, kernel): (&Unit, &Kernel)| unit.origin_of(kernel) == Origin::Predicted;
    let text = "live registers by line come from machine code; add `--measure` to see them for IR";
    (options.pressure && report.kernels().any(is_predicted)).then(|| NoteKind::Unknown.note(text))
}
