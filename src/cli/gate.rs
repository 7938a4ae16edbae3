//! `scratchlint gate`.

use std::path::{Path, PathBuf};

use super::output::{Failure, Status, Stdout, conclude, print_notes, write_file};
use super::shared::Shared;
use crate::analysis::{self, Detail, Options, Report};
use crate::gate::{self, Case, Kind, Metric, Old, Settings, Snapshot, Verdict, baseline};
use crate::problem::Problem;
use crate::quantity::Tolerance;
use crate::render::{self, Format};
use crate::worker::Workers;

const FORMATS: [Format; 7] =
    [Format::Table, Format::Json, Format::Csv, Format::Markdown, Format::Html, Format::Sarif, Format::Github];

/// Fails when a kernel got worse than in a baseline or in another build
#[derive(clap::Args)]
pub struct Args {
    /// The new build: IR, code objects, or files and folders that hold them; - is standard input
    #[arg(required = true, value_name = "PATH")]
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
    #[command(flatten)]
    metrics: MetricArgs,
    /// List every change in a table, not only the first of each kind
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    shared: Shared,
}

/// Which metrics are gated, and so recorded.
#[derive(clap::Args)]
pub struct MetricArgs {
    /// Also gate lds, vgprs, agprs, sgprs or occupancy (repeatable)
    #[arg(long, value_name = "METRIC", value_delimiter = ',')]
    also: Vec<Metric>,
    /// Do not gate this metric, such as scratch, dynamic-stack or vgpr-spills (repeatable)
    #[arg(long, value_name = "METRIC", value_delimiter = ',')]
    ignore: Vec<Metric>,
}

impl MetricArgs {
    pub fn apply(self, settings: &mut Settings) {
        self.also.into_iter().for_each(|metric| settings.include(metric));
        settings.ignore.extend(self.ignore);
    }
}

fn metric_and_tolerance(text: &str) -> Result<(Metric, Tolerance), String> {
    let (metric, amount) = text.split_once('=').unwrap_or((Metric::Scratch.name(), text));
    Ok((metric.parse()?, amount.parse()?))
}

pub fn run(args: Args, out: &mut Stdout) -> Result<Status, Failure> {
    let format = args.shared.format;
    let (mut options, config) = args.shared.prepare(&FORMATS, Detail::Figures, out)?;
    let mut settings = config.gate;
    args.metrics.apply(&mut settings);
    settings.tolerances.extend(args.tolerance);
    settings.ratchet |= args.ratchet;
    settings.check().map_err(Failure::Usage)?;
    check_sides(&args.paths, &args.against)?;

    // Call graphs only serve to explain a regression, so they wait for one where a second reading is possible and cheap.
    let can_be_reread = |path: &PathBuf| path != Path::new("-") && (path.is_file() || path.is_dir());
    if format == Format::Html || options.ir.measure || !args.paths.iter().all(can_be_reread) {
        options.detail = Detail::Program;
    }
    let workers = Workers::default();
    let (mut old, mut report) =
        rayon::join(|| Old::read(&args.against), || analysis::analyze(&args.paths, &options, &workers));
    let to_update = if args.update { baseline_to_update(&old)? } else { None };
    // A baseline holds what is gated, so whoever recorded a metric asked for it.
    settings.also.extend(old.recorded.extra_metrics());
    let metrics = settings.gated();
    let (mut before, hidden) = std::mem::take(&mut old.recorded).split(&options.filter);
    if !old.builds.is_empty() {
        let build =
            analysis::analyze(&old.builds, &Options { detail: Detail::Figures, ..options.clone() }, &workers);
        before.absorb(Snapshot::of(&build, &metrics));
        old.problems.extend(build.problems);
    }

    let old_name = Vec::from_iter(args.against.iter().map(|path| path.display().to_string())).join(", ");
    let compare = |report: &Report| {
        let after = Snapshot::of(report, &metrics);
        let case = Case {
            old: &before,
            old_name: &old_name,
            old_problems: &old.problems,
            new: &after,
            report,
            options: &options,
            settings: &settings,
            budgets: &config.budget,
            updating: args.update,
        };
        (gate::verdict(&case), after)
    };
    let (mut verdict, mut after) = compare(&report);
    if verdict.count(Kind::Regression) > 0 && options.detail == Detail::Figures {
        report =
            analysis::analyze(&args.paths, &Options { detail: Detail::Program, ..options.clone() }, &workers);
        (verdict, after) = compare(&report);
    }
    if let Some(file) = to_update {
        after.absorb(hidden);
        update(&file, &after, &mut verdict);
    }
    match format {
        Format::Table => render::gate::table(&verdict, &report, args.all, out)?,
        Format::Json => render::gate::json(&verdict, &report, out)?,
        _ => render::export::gate(format, &verdict, &report, &options, out)?,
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
    if [new, old].iter().all(|side| side.iter().any(|path| path == Path::new("-"))) {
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
        [file] if file.is_file() && file != Path::new("-") => Ok(Some(file.clone())),
        [_] => refuse("needs the baseline as a file"),
        _ => refuse(
            "takes one baseline, since a new kernel could belong to any of several; update each with its own inputs or --target",
        ),
    }
}
