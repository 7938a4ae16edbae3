//! The job of `gate`.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::record::whole_snapshot;
use crate::analysis::{Detail, Inputs, Options, Origin, Report};
use crate::commands::gate::{self, Case, GateOptions, Kind, Old, Snapshot, Verdict, baseline};
use crate::commands::outcome::write_file;
use crate::commands::{Outcome, Purpose, Setup};
use crate::containers::is_stream;
use crate::support::note::Note;
use crate::support::problem::{Problem, ProblemKind};
use crate::support::temporary;

/// The result of `gate`.
pub struct Gate {
    pub(crate) verdict: Verdict,
    /// The new side.
    pub(crate) report: Report,
    pub(crate) options: Options,
    pub(crate) shows_all: bool,
}

impl Outcome for Gate {
    fn problems(&self) -> &[Problem] {
        &self.verdict.problems
    }

    fn notes(&self) -> Vec<Note> {
        self.verdict.notes.clone()
    }

    fn fails(&self) -> bool {
        self.verdict.fails()
    }
}

pub fn run(
    setup: &Setup,
    new: &Inputs<'_>,
    against: &Inputs<'_>,
    asked: &GateOptions,
) -> Result<Gate, Problem> {
    let mut options = setup.options_for_sides(against, new)?;
    let mut settings = asked.clone().over(&setup.config.gate)?;
    check_sides(new, against)?;
    options.criteria = Some(settings.criteria(&setup.config.budget));
    // Call graphs only serve to explain a regression, so they wait for one where a second reading is cheap.
    if options.ir.measure.is_on() || !new.are_cheap_to_read_again() {
        options.detail = options.detail.max(Detail::Program);
    }

    // An update rewrites all that it read, so no other may come between. The build is read before the wait.
    let (_lock, (mut old, mut report)) = if asked.update {
        let report = setup.analyze(new, &options, Purpose::Gate);
        (lock_folder(against)?, (Old::read(against), report))
    } else {
        (None, rayon::join(|| Old::read(against), || setup.analyze(new, &options, Purpose::Gate)))
    };
    let to_update = if asked.update { baseline_to_update(&old)? } else { None };
    let compiled_for = settings.criteria(&[]).metrics;
    settings.also.extend(&old.recorded.also);
    options.criteria = Some(settings.criteria(&setup.config.budget));
    // The baseline can gate figures for which more kernels must be compiled.
    let has_predictions = report.units.iter().any(|unit| unit.origin() == Origin::Predicted);
    if has_predictions && settings.criteria(&[]).metrics != compiled_for && new.are_cheap_to_read_again() {
        report = setup.analyze(new, &options, Purpose::Gate);
    }
    if settings.gated().is_empty() && setup.config.budget.is_empty() {
        return Err(Problem::setting("every metric is ignored, so there is nothing to gate"));
    }
    let (mut before, filtered_out) = std::mem::take(&mut old.recorded).split(&options);
    before.absorb(read_old_builds(setup, &mut old, new, &options));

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
            updating: asked.update,
        };
        gate::verdict(&case)
    };
    let mut verdict = judge(&report, &options);
    let has_compiled_code = report.units.iter().any(|unit| unit.origin() == Origin::Compiled);
    if verdict.count(Kind::Regression) > 0 && options.detail == Detail::Calls && has_compiled_code {
        options.detail = Detail::Program;
        report = setup.analyze(new, &options, Purpose::Gate);
        verdict = judge(&report, &options);
    }
    if let Some(file) = to_update {
        let mut present = whole_snapshot(setup, &report, &options);
        present.also = settings.beyond_the_usual();
        present.absorb(filtered_out);
        update(&file, &present, &mut verdict);
    }
    Ok(Gate { verdict, report, options, shows_all: settings.all })
}

/// The kernels of the old side that are given as builds. What cannot be read joins its problems.
fn read_old_builds(setup: &Setup, old: &mut Old, new: &Inputs<'_>, options: &Options) -> Snapshot {
    if old.builds().is_empty() {
        return Snapshot::default();
    }
    let mut options = Options { detail: Detail::Calls, ..options.clone() };
    options.criteria.iter_mut().for_each(|criteria| criteria.budgets.clear());
    let builds = Inputs { compilation: new.compilation.clone(), ..old.builds() };
    let report = setup.analyze(&builds, &options, Purpose::Record);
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

fn check_sides(new: &Inputs<'_>, old: &Inputs<'_>) -> Result<(), Problem> {
    if old.paths.is_empty() && old.buffers.is_empty() || old.build.is_some() {
        return Err(Problem::setting("give a baseline, IR or compiled code to gate against"));
    }
    if [new, old].iter().all(|side| side.paths.iter().any(|path| is_stream(path))) {
        return Err(Problem::setting("only one side can come from standard input"));
    }
    let has_content = |path: &Path| path.metadata().is_ok_and(|file| file.len() > 0);
    match new.paths.iter().find(|path| has_content(path) && gate::is_baseline(path)) {
        Some(path) => {
            Err(ProblemKind::Input.at(path.display(), "this is a baseline; give each one its own --against"))
        }
        None => Ok(()),
    }
}

/// The file that `--update` writes, unless the old side was unreadable.
fn baseline_to_update(old: &Old) -> Result<Option<PathBuf>, Problem> {
    let refuse = |cause: &str| Err(Problem::setting(format!("--update {cause}")));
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
