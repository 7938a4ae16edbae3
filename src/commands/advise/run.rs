//! The job of `advise`.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use crate::analysis::{
    Detail, Inputs, Kernel, Modules, Options, Report, Unit, keep_loaded, nothing_left, planned_unit,
};
use crate::commands::advise::{self, KernelAdvice, Subject};
use crate::commands::{Outcome, Purpose, Setup};
use crate::containers::{Progress, with_progress};
use crate::support::note::Note;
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
    let mut modules = inputs.modules(&options, tools, &mut report.problems);
    keep_loaded(&mut modules, &options);
    let outcomes: Vec<_> = with_progress(inputs.shows_progress, "Trying changes", |progress| {
        let share = Progress::WHOLE / modules.len().max(1) as u64;
        let advise = |modules: &Modules<'_>| -> Result<_, Problem> {
            let plan = modules.plan_to_compile(None, &options, tools)?;
            let unit = planned_unit(modules, &plan, &options, tools)?;
            let subject = Subject { modules, plan: &plan, unit: &unit, options: &options, tools, deadline };
            let advice =
                options.filter.keeps_target(&unit.target).then(|| advise::advise(&subject, progress, share));
            Ok((unit, advice))
        };
        modules.par_iter().map(|modules| advise(modules).map_err(|fault| fault.at(&modules.source))).collect()
    });
    for outcome in outcomes {
        match outcome {
            Ok((unit, found)) => {
                targets.insert(unit.target.clone());
                let failure = found.iter().flatten().find_map(|advice| advice.failure.as_ref());
                report.problems.extend(failure.map(|failure| {
                    ProblemKind::Tool
                        .at(&unit.source, format!("no variant could be compiled: {}", failure.message))
                }));
                report.units.extend(found.is_some().then_some(unit));
                advice.extend(found);
            }
            Err(problem) => report.problems.push(problem),
        }
    }
    setup.conclude(&mut report, &options, Purpose::Advise);
    if report.problems.is_empty() && report.kernels().next().is_none() {
        let cause = nothing_left(&options.filter, &targets, &report.units);
        report.problems.push(ProblemKind::NoKernel.at(inputs.names().join(", "), cause));
    }
    Ok(Advice { report, options, advice })
}
