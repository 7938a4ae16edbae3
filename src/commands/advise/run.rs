//! The job of `advise`.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use crate::analysis::{
    Detail, Inputs, Kernel, Modules, Options, Report, Unit, keep_loaded, nothing_left, planned_unit,
};
use crate::commands::advise::{self, KernelAdvice, Subject};
use crate::commands::{Outcome, Setup, Stop, gaps};
use crate::containers::{Progress, with_progress};
use crate::support::problem::{Problem, ProblemKind};
use crate::target::Measure;

const USUAL_TIME_LIMIT: Duration = Duration::from_secs(300);
/// Far below what would overflow a point in time.
const LONGEST_TIME_LIMIT: Duration = Duration::from_secs(365 * 24 * 3600);

pub struct Advised {
    /// The kernels as they are.
    pub report: Report,
    pub options: Options,
    /// By unit.
    advice: Vec<Vec<KernelAdvice>>,
}

impl Advised {
    pub fn kernels(&self) -> impl Iterator<Item = (&Unit, &Kernel, &KernelAdvice)> {
        let units = self.report.units.iter().zip(&self.advice);
        units.flat_map(|(unit, all)| {
            all.iter().map(move |advice| (unit, &unit.kernels[advice.kernel], advice))
        })
    }
}

impl Outcome for Advised {
    fn problems(&self) -> &[Problem] {
        &self.report.problems
    }
}

pub fn advise(setup: &Setup, inputs: &Inputs<'_>, time_limit: Option<Duration>) -> Result<Advised, Stop> {
    let deadline = Instant::now() + time_limit.unwrap_or(USUAL_TIME_LIMIT).min(LONGEST_TIME_LIMIT);
    let (mut options, tools) =
        (Options { pressure: true, ..setup.options(inputs, Detail::Source)? }, &setup.tools);
    options.ir.measure = Measure::All;
    let (mut report, mut advice, mut targets) = (Report::default(), Vec::new(), BTreeSet::new());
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
                report.units.extend(found.is_some().then_some(unit));
                advice.extend(found);
            }
            Err(problem) => report.problems.push(problem),
        }
    }
    report.problems.extend(gaps::unmeasured(&report));
    if report.problems.is_empty() && report.kernels().next().is_none() {
        let cause = nothing_left(&options.filter, &targets, &report.units);
        report.problems.push(ProblemKind::NoKernel.at(inputs.names().join(", "), cause));
    }
    Ok(Advised { report, options, advice })
}
