//! `scratchlint gate`.

use std::path::{Path, PathBuf};

use super::output::{Failure, Status, Stdout, conclude, print_notes, write_file};
use super::shared::{Setup, Shared, formats};
use crate::analysis::{self, Detail, Inputs, Options, Report};
use crate::gate::{self, Case, Kind, Metric, Old, Snapshot, Verdict, baseline};
use crate::input::is_stream;
use crate::problem::Problem;
use crate::quantity::Tolerance;
use crate::render::Format::{Csv, Github, Html, Json, Markdown, Sarif, Table};
use crate::render::{self};
use crate::target::Target;

/// Fails when a kernel got worse than in a baseline or in another build
#[derive(clap::Args)]
#[command(mut_arg("format", formats(&[Table, Json, Csv, Markdown, Html, Sarif, Github])))]
pub struct Args {
    /// The new build: IR, code objects, or files and folders that hold them; - is standard input
    #[arg(required_unless_present = "build", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// A baseline, a folder of baselines, or another build (repeatable)
    #[arg(long, required = true, value_name = "OLD")]
    against: Vec<PathBuf>,
    /// Accept the present state: write it to the baseline
    #[arg(long)]
    update: bool,
    /// Also fail until improvements are recorded with --update
    #[arg(long)]
    ratchet: bool,
    /// A change to let pass, as 64, 1KiB or 10%: in scratch, or as lds=10% in another metric (repeatable)
    #[arg(long, value_name = "[METRIC=]AMOUNT", value_parser = metric_and_tolerance)]
    tolerance: Vec<(Metric, Tolerance)>,
    /// Also gate lds, vgprs, agprs, sgprs or occupancy (repeatable)
    #[arg(long, value_name = "METRIC", value_delimiter = ',')]
    also: Vec<Metric>,
    /// Do not gate this metric, such as scratch, dynamic-stack or vgpr-spills (repeatable)
    #[arg(long, value_name = "METRIC", value_delimiter = ',')]
    ignore: Vec<Metric>,
    /// List every change in a table, not only the first of each kind
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    shared: Shared,
}

fn metric_and_tolerance(text: &str) -> Result<(Metric, Tolerance), String> {
    let (metric, amount) = text.split_once('=').unwrap_or((Metric::Scratch.name(), text));
    Ok((metric.parse()?, amount.parse()?))
}

pub fn run(args: Args, out: &mut Stdout) -> Result<Status, Failure> {
    let mut setup = args.shared.prepare(Detail::Figures, out)?;
    let (format, mut settings) = (setup.format, setup.config.gate.clone());
    let tolerated = args.tolerance.iter().map(|&(metric, _)| metric);
    args.also.into_iter().chain(tolerated).for_each(|metric| settings.include(metric));
    settings.ignore.extend(args.ignore);
    settings.tolerances.extend(args.tolerance);
    settings.ratchet |= args.ratchet;
    settings.check().map_err(Failure::Usage)?;
    check_sides(&args.paths, &args.against)?;

    // Call graphs only serve to explain a regression, so they wait for one where a second reading is possible and cheap.
    let can_be_reread = |path: &PathBuf| !is_stream(path) && (path.is_file() || path.is_dir());
    let compiles = setup.options.ir.measure || setup.inputs(&args.paths).build.is_some();
    if format == Html || compiles || !args.paths.iter().all(can_be_reread) {
        setup.options.detail = Detail::Program;
    }
    let read_new = |setup: &Setup| {
        let mut report = setup.analyze(&args.paths);
        report.require_measurements();
        report.require_linking();
        report.note_idle_budgets(&setup.options, &setup.config.budget);
        report
    };
    let (mut old, mut report) = rayon::join(|| Old::read(&args.against), || read_new(&setup));
    let to_update = if args.update { baseline_to_update(&old)? } else { None };
    // A baseline holds what is gated, so whoever recorded a metric asked for it.
    settings.also.extend(old.recorded.extra_metrics());
    if settings.gated().is_empty() && setup.config.budget.is_empty() {
        return Err(Failure::Usage("every metric is ignored, so there is nothing to gate".into()));
    }
    let metrics = settings.recorded();
    let (mut before, hidden) = std::mem::take(&mut old.recorded).split(&setup.options.filter);
    if !old.builds.is_empty() {
        let mut options = Options { detail: Detail::Figures, ..setup.options.clone() };
        options.filter.targets.iter_mut().for_each(|target| *target = Target::new(&target.processor));
        let mut build = analysis::analyze(&Inputs::files(&old.builds), &options, &setup.tools);
        build.require_measurements();
        build.require_linking();
        before.absorb(Snapshot::of(&build, &metrics).split(&setup.options.filter).0);
        old.problems.extend(build.problems);
    }
    let old_name = Vec::from_iter(args.against.iter().map(|path| path.display().to_string())).join(", ");
    let compare = |report: &Report, setup: &Setup| {
        let after = Snapshot::of(report, &metrics);
        let case = Case {
            old: &before,
            old_name: &old_name,
            old_problems: &old.problems,
            new: &after,
            report,
            options: &setup.options,
            settings: &settings,
            budgets: &setup.config.budget,
            updating: args.update,
        };
        (gate::verdict(&case), after)
    };
    let (mut verdict, mut after) = compare(&report, &setup);
    if verdict.count(Kind::Regression) > 0 && setup.options.detail == Detail::Figures {
        setup.options.detail = Detail::Program;
        report = read_new(&setup);
        (verdict, after) = compare(&report, &setup);
    }
    if let Some(file) = to_update {
        after.absorb(hidden);
        update(&file, &after, &mut verdict);
    }
    match format {
        Table => render::gate::table(&verdict, &report, args.all, out)?,
        Json => render::gate::json(&verdict, &report, out)?,
        _ => render::export::gate(format, &verdict, &report, &setup.options, out)?,
    }
    print_notes(format, render::gate::words::remarks(&verdict));
    conclude(verdict.fails(), &verdict.problems, out)
}

fn update(file: &Path, present: &Snapshot, verdict: &mut Verdict) {
    let written = match verdict.problems.is_empty() {
        true => write_file(file, baseline::to_text(present).as_bytes()),
        false => Err(Problem::new(file.display(), "not updated, since the comparison is incomplete")),
    };
    match written {
        Ok(()) => verdict.updated = Some(file.display().to_string()),
        Err(problem) => verdict.problems.push(problem),
    }
}

fn check_sides(new: &[PathBuf], old: &[PathBuf]) -> Result<(), Failure> {
    if [new, old].iter().all(|side| side.iter().any(|path| is_stream(path))) {
        return Err(Failure::Usage("only one side can come from standard input".into()));
    }
    let has_content = |path: &Path| path.metadata().is_ok_and(|file| file.len() > 0);
    match new.iter().find(|path| has_content(path) && gate::is_baseline(path)) {
        Some(path) => {
            Err(Problem::new(path.display(), "this is a baseline; give each one its own --against").into())
        }
        None => Ok(()),
    }
}

/// The file that `--update` writes, unless the old side was unreadable.
fn baseline_to_update(old: &Old) -> Result<Option<PathBuf>, Failure> {
    let refuse = |cause: &str| Err(Failure::Usage(format!("--update {cause}")));
    match &old.baselines[..] {
        _ if !old.builds.is_empty() => {
            refuse("needs a baseline to write to, not a build; `scratchlint baseline` records one")
        }
        _ if !old.problems.is_empty() => Ok(None),
        [file] if file.is_file() && !is_stream(file) => Ok(Some(file.clone())),
        [_] => refuse("needs the baseline as a file"),
        _ => refuse(
            "takes one baseline, since a new kernel could belong to any of several; update each with its own inputs or --target",
        ),
    }
}
