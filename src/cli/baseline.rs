//! `scratchlint baseline`.

use std::io::Write;
use std::path::{Path, PathBuf};

use same_file::is_same_file;

use super::gate::MetricArgs;
use super::output::{Failure, Status, Stdout, conclude, write_file};
use super::shared::Shared;
use crate::analysis::{self, Detail};
use crate::gate::{Snapshot, baseline};
use crate::problem::Problem;
use crate::render::{self, Format};
use crate::worker::Workers;

/// Records today's figures, for `gate` to compare later builds with
#[derive(clap::Args)]
pub struct Args {
    /// IR, code objects, or files and folders that hold them; - is standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Where to write the baseline [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    metrics: MetricArgs,
    #[command(flatten)]
    shared: Shared,
}

pub fn run(args: Args, out: &mut Stdout) -> Result<Status, Failure> {
    let format = args.shared.format;
    let (options, mut config) = args.shared.prepare(&[Format::Table, Format::Json], Detail::Figures, out)?;
    args.metrics.apply(&mut config.gate);
    let file = args.output.filter(|path| path != Path::new("-"));
    match &file {
        Some(file) if args.paths.iter().any(|input| is_same_file(input, file).unwrap_or(false)) => {
            return Err(
                Problem::new(file.display(), "this is an input; the baseline would replace it").into()
            );
        }
        None if format == Format::Json => {
            return Err(Failure::Usage(
                "a baseline is text; with -o FILE, --format json gives a summary".into(),
            ));
        }
        _ => {}
    }

    let mut report = analysis::analyze(&args.paths, &options, &Workers::default());
    let snapshot = Snapshot::of(&report, &config.gate.gated());
    // Kernels missing from a baseline would count as new, and so escape the gate.
    let text = (report.problems.is_empty() && !snapshot.is_empty()).then(|| baseline::to_text(&snapshot));
    let Some(file) = file else {
        out.write_all(text.unwrap_or_default().as_bytes())?;
        return conclude(false, &report.problems, out);
    };
    report.problems.extend(match text {
        Some(text) => write_file(&file, text.as_bytes()).err(),
        None => Some(Problem::new(file.display(), "not written, since it would be incomplete")),
    });
    if format == Format::Table {
        render::context::write_ir_assumptions(&report, out)?;
        render::context::write_notes(&report, out)?;
    }
    render::gate::recorded(format, &snapshot, &file, &report.problems, out)?;
    conclude(false, &report.problems, out)
}
