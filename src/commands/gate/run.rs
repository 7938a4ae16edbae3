//! The job of `gate`.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::record::{read_side, whole_snapshot};
use crate::analysis::Metric;
use crate::analysis::{Detail, Inputs, Options, Report, idle};
use crate::commands::gate::{self, Case, Kind, Old, Settings, Snapshot, Verdict, baseline};
use crate::commands::outcome::write_file;
use crate::commands::{Outcome, Setup, Stop, gaps};
use crate::containers::is_stream;
use crate::support::problem::{Problem, ProblemKind};
use crate::support::quantity::Tolerance;
use crate::support::temporary;

/// What wins over the configuration's `[gate]`.
#[derive(Debug, Clone, Default)]
pub struct GateRequest {
    pub update: bool,
    pub ratchet: bool,
    pub deny_new_scratch: Option<bool>,
    pub tolerances: Vec<(Metric, Tolerance)>,
    pub also: Vec<Metric>,
    pub ignore: Vec<Metric>,
}

pub struct Gated {
    pub verdict: Verdict,
    /// The new side.
    pub report: Report,
    pub options: Options,
}

impl Outcome for Gated {
    fn problems(&self) -> &[Problem] {
        &self.verdict.problems
    }

    fn fails(&self) -> bool {
        self.verdict.fails()
    }
}

pub fn gate(
    setup: &Setup,
    new: &Inputs<'_>,
    against: &Inputs<'_>,
    request: &GateRequest,
) -> Result<Gated, Stop> {
    let mut options = setup.options(new, Detail::Calls)?;
    let mut settings = request.over(&setup.config.gate)?;
    check_sides(new, against)?;
    // Call graphs only serve to explain a regression, so they wait for one where a second reading is cheap.
    if options.ir.measure.is_on() || !new.are_cheap_to_read_again() {
        options.detail = options.detail.max(Detail::Program);
    }

    // An update rewrites all that it read, so no other may come between. The build is read before the wait.
    let (_lock, (mut old, mut report)) = if request.update {
        let report = read_new(setup, new, &options);
        (lock_folder(against)?, (Old::read(against), report))
    } else {
        (None, rayon::join(|| Old::read(against), || read_new(setup, new, &options)))
    };
    let to_update = if request.update { baseline_to_update(&old)? } else { None };
    settings.also.extend(&old.recorded.also);
    if settings.gated().is_empty() && setup.config.budget.is_empty() {
        return Err(Stop::Usage("every metric is ignored, so there is nothing to gate".into()));
    }
    let (mut before, filtered_out) = std::mem::take(&mut old.recorded).split(&options);
    before.absorb(read_old_builds(setup, &mut old, &options));

    let old_name = against.names().join(", ");
    // Copies of a kernel are paired by their figures, so both sides must hold the same ones.
    let compared = &before.held() | &settings.gated();
    let judge = |report: &Report, options: &Options| {
        let after = Snapshot::of(report, &compared, options, &setup.config.lint);
        let case = Case {
            old: &before,
            old_name: &old_name,
            old_problems: &old.problems,
            new: &after,
            report,
            options,
            settings: &settings,
            budgets: &setup.config.budget,
            updating: request.update,
        };
        gate::verdict(&case)
    };
    let mut verdict = judge(&report, &options);
    if verdict.count(Kind::Regression) > 0 && options.detail == Detail::Calls {
        options.detail = Detail::Program;
        report = read_new(setup, new, &options);
        verdict = judge(&report, &options);
    }
    if let Some(file) = to_update {
        let mut present = whole_snapshot(setup, &report, &options);
        present.also = settings.beyond_the_usual();
        present.absorb(filtered_out);
        update(&file, &present, &mut verdict);
    }
    Ok(Gated { verdict, report, options })
}

impl GateRequest {
    fn over(&self, configured: &Settings) -> Result<Settings, Stop> {
        let mut settings = configured.clone();
        for &metric in self.also.iter().chain(self.tolerances.iter().map(|(metric, _)| metric)) {
            settings.include(metric);
        }
        settings.ignore.extend(&self.ignore);
        settings.tolerances.extend(self.tolerances.iter().copied());
        settings.ratchet |= self.ratchet;
        settings.deny_new_scratch = self.deny_new_scratch.or(settings.deny_new_scratch);
        settings.check()?;
        Ok(settings)
    }
}

fn read_new(setup: &Setup, inputs: &Inputs<'_>, options: &Options) -> Report {
    let mut report = read_side(setup, inputs, options);
    report.problems.extend(gaps::unchecked_budget(&report, &setup.config.budget));
    report.notes.extend(idle::budgets(&report, options, &setup.config.budget));
    report
}

/// The kernels of the old side that are given as builds. What cannot be read joins its problems.
fn read_old_builds(setup: &Setup, old: &mut Old, options: &Options) -> Snapshot {
    if old.builds().is_empty() {
        return Snapshot::default();
    }
    let options = Options { detail: Detail::Calls, ..options.clone() };
    let report = read_side(setup, &old.builds(), &options);
    let snapshot = whole_snapshot(setup, &report, &options);
    old.problems.extend(report.problems);
    snapshot
}

/// The folder is locked and not the baseline, which an update replaces by another file.
fn lock_folder(against: &Inputs<'_>) -> Result<Option<File>, Problem> {
    let Some(path) = against.paths.first().and_then(|path| path.canonicalize().ok()) else { return Ok(None) };
    let Some(folder) = (if path.is_dir() { Some(&*path) } else { path.parent() }) else { return Ok(None) };
    temporary::lock(folder).map(Some).map_err(|error| {
        ProblemKind::Output.at(folder.display(), format!("cannot lock it for the update: {error}"))
    })
}

fn update(file: &Path, present: &Snapshot, verdict: &mut Verdict) {
    let written = if verdict.problems.is_empty() {
        write_file(file, baseline::to_text(present).as_bytes())
    } else {
        Err(ProblemKind::Output.at(file.display(), "not updated, since the comparison is incomplete"))
    };
    match written {
        Ok(()) => verdict.updated = Some(file.display().to_string()),
        Err(problem) => verdict.problems.push(problem),
    }
}

fn check_sides(new: &Inputs<'_>, old: &Inputs<'_>) -> Result<(), Stop> {
    if old.paths.is_empty() && old.buffers.is_empty() || old.build.is_some() {
        return Err(Stop::Usage("give a baseline, IR or compiled code to gate against".into()));
    }
    if [new, old].iter().all(|side| side.paths.iter().any(|path| is_stream(path))) {
        return Err(Stop::Usage("only one side can come from standard input".into()));
    }
    let has_content = |path: &Path| path.metadata().is_ok_and(|file| file.len() > 0);
    match new.paths.iter().find(|path| has_content(path) && gate::is_baseline(path)) {
        Some(path) => Err(ProblemKind::Input
            .at(path.display(), "this is a baseline; give each one its own --against")
            .into()),
        None => Ok(()),
    }
}

/// The file that `--update` writes, unless the old side was unreadable.
fn baseline_to_update(old: &Old) -> Result<Option<PathBuf>, Stop> {
    let refuse = |cause: &str| Err(Stop::Usage(format!("--update {cause}")));
    if !old.builds().is_empty() {
        return refuse("needs a baseline to write to, not a build; `scratchlint baseline` records one");
    }
    match &old.baselines[..] {
        _ if !old.problems.is_empty() => Ok(None),
        [Some(file)] => Ok(Some(file.clone())),
        [None] => refuse("needs the baseline as a file"),
        _ => refuse(
            "takes one baseline, since a new kernel could belong to any of several; \
             update each with its own inputs or --target",
        ),
    }
}
