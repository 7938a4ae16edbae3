//! The job of `advise`.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::cache::Cache;
use super::rebuilder::Rebuilder;
use super::source::Source;
use super::{KernelAdvice, Subject, advise, places};
use crate::analysis::{
    Detail, Inputs, Kernel, Modules, Options, Report, Unit, keep_loaded, nothing_left, planned_unit,
};
use crate::commands::{Outcome, Purpose, Setup};
use crate::containers::{Progress, with_progress};
use crate::support::note::{Note, NoteKind};
use crate::support::problem::{Problem, ProblemKind};
use crate::target::Measure;

const USUAL_TIME_LIMIT: Duration = Duration::from_secs(300);
/// Far below what would overflow a point in time.
const LONGEST_TIME_LIMIT: Duration = Duration::from_secs(365 * 24 * 3600);

/// The options of `advise`.
#[derive(Debug, Clone, Default, clap::Args)]
pub struct AdviseOptions {
    /// Begin no variant after this long, and give what there is [default: 300]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub time_limit: Option<Duration>,
}

fn seconds(text: &str) -> Result<Duration, Problem> {
    let seconds = text.trim().parse().ok().filter(|&seconds: &f64| seconds >= 0.0);
    let seconds =
        seconds.ok_or_else(|| Problem::setting("write a number of seconds, which cannot be negative"))?;
    Ok(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
}

impl AdviseOptions {
    pub(super) fn time_limit(&self) -> Duration {
        self.time_limit.unwrap_or(USUAL_TIME_LIMIT).min(LONGEST_TIME_LIMIT)
    }
}

/// The result of `advise`.
pub struct Advice {
    /// The kernels as they are.
    pub(crate) report: Report,
    pub(crate) options: Options,
    /// By unit.
    pub(super) advice: Vec<Vec<KernelAdvice>>,
}

impl Advice {
    /// By the positions of a kernel's unit and of itself.
    pub(crate) fn by_place(&self) -> impl Iterator<Item = ((usize, usize), &KernelAdvice)> {
        let units = self.advice.iter().enumerate();
        units.flat_map(|(unit, all)| all.iter().map(move |advice| ((unit, advice.kernel), advice)))
    }

    pub(crate) fn by_kernel(&self) -> impl Iterator<Item = (&Unit, &Kernel, &KernelAdvice)> {
        let units = self.report.units.iter().zip(&self.advice);
        let mut kernels = Vec::from_iter(units.flat_map(|(unit, all)| {
            all.iter().map(move |advice| (unit, &unit.kernels[advice.kernel], advice))
        }));
        kernels.sort_by_key(|(_, kernel, _)| Reverse(kernel.traced_weight()));
        kernels.into_iter()
    }
}

impl Outcome for Advice {
    fn problems(&self) -> &[Problem] {
        &self.report.problems
    }

    fn notes(&self) -> Vec<Note> {
        self.report.all_notes()
    }
}

pub fn run(setup: &Setup, inputs: &Inputs<'_>, asked: &AdviseOptions) -> Result<Advice, Problem> {
    let deadline = Instant::now() + asked.time_limit();
    let mut options = Options { pressure: true, ..setup.options(inputs, Detail::Source)? };
    options.ir.measure = Measure::All;
    let tools = &setup.tools;
    let mut report = Report { source_roots: options.source_roots.clone(), ..Report::default() };
    let mut advice = Vec::new();
    let mut targets = BTreeSet::new();
    let all_modules = inputs.modules(&options, tools, &mut report.problems);
    let mut modules = all_modules.clone();
    keep_loaded(&mut modules, &options);
    let rebuilder = Rebuilder {
        modules: &all_modules,
        is_whole_build: inputs.build.is_some()
            && inputs.paths.is_empty()
            && options.filter.kernels.is_empty(),
        options: &options,
        tools,
        deadline,
        builds: Cache::default(),
    };
    let outcomes: Vec<_> = with_progress(inputs.shows_progress, "Trying changes", |progress| {
        let share = Progress::WHOLE / modules.len().max(1) as u64;
        let advise = |modules: &Modules<'_>| {
            for_module(&rebuilder, modules, progress, share).map_err(|fault| fault.at(&modules.source))
        };
        modules.par_iter().map(advise).collect()
    });
    for outcome in outcomes {
        match outcome {
            Ok((unit, found)) => {
                targets.insert(unit.target.clone());
                report.units.extend(found.is_some().then_some(unit));
                advice.extend(found);
            }
            Err(problem) => report.problems.push(problem),
        }
    }
    places::agree(&report.units, &mut advice);
    report.problems.extend(failures(&report.units, &advice));
    report.source_roots.extend(modules.iter().flat_map(Modules::sources));
    setup.conclude(&mut report, &options, Purpose::Advise);
    if report.problems.is_empty() && report.kernels().next().is_none() {
        let cause = nothing_left(&options.filter, &targets, &report.units);
        report.problems.push(ProblemKind::NoKernel.at(inputs.names().join(", "), cause));
    }
    Ok(Advice { report, options, advice })
}

/// There is no advice for a target that was not asked about.
fn for_module(
    rebuilder: &Rebuilder<'_>,
    modules: &Modules<'_>,
    progress: &Progress,
    share: u64,
) -> Result<(Unit, Option<Vec<KernelAdvice>>), Problem> {
    let Rebuilder { options, tools, .. } = *rebuilder;
    let plan = modules.plan_to_compile(None, options, tools)?;
    let (mut unit, refusal) = match planned_unit(modules, &plan, options, tools) {
        Ok(unit) => (unit, None),
        // More registers can get a kernel past an error of the back end.
        Err(refusal) if refusal.kind == ProblemKind::Tool => {
            tools.interrupt().check()?;
            let mut predicting = plan.clone();
            predicting.options.measure = Measure::Nothing;
            (planned_unit(modules, &predicting, options, tools).map_err(|_| refusal.clone())?, Some(refusal))
        }
        Err(problem) => return Err(problem),
    };
    if !options.filter.keeps_target(&unit.target) {
        return Ok((unit, None));
    }
    let source = modules.command().map(|command| Source::new(&unit, command, &options.source_roots, tools));
    let subject = Subject { rebuilder, modules, plan: &plan, unit: &unit, source, edited: Cache::default() };
    let advice = advise(&subject, progress, share);
    if let Some(refusal) = refusal {
        if advice.iter().all(|advice| advice.choices.is_empty()) {
            return Err(refusal);
        }
        let text =
            format!("as it is, it does not compile, so those figures are predicted: {}", refusal.message);
        unit.notes.push(NoteKind::Uncompilable.note(text));
    }
    Ok((unit, Some(advice)))
}

/// For each module, why none of a kernel's variants ran. The time limit is a failure only if it let none at all run.
fn failures(units: &[Unit], advice: &[Vec<KernelAdvice>]) -> Vec<Problem> {
    let has_any_run = advice.iter().flatten().any(|advice| advice.compiles > 0);
    let mut problems = Vec::new();
    for (unit, all) in units.iter().zip(advice) {
        let mut failures = all.iter().filter_map(|advice| advice.failure.as_ref());
        let failure = failures.find(|failure| failure.kind != ProblemKind::Unchecked || !has_any_run);
        problems.extend(failure.map(|failure| failure.clone().at(&unit.source)));
    }
    problems
}
