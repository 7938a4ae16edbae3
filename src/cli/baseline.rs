//! `scratchlint baseline`.

use std::io::Write;
use std::path::PathBuf;

use same_file::is_same_file;

use super::output::{Failure, Status, Stdout, conclude, write_file};
use super::shared::{Paths, Shared, formats};
use crate::analysis::Detail;
use crate::gate::{Metric, Snapshot, baseline};
use crate::input::is_stream;
use crate::phrase::first_few;
use crate::problem::Problem;
use crate::render::Format::{Json, Table};
use crate::render::{self};

/// Records today's figures, for `gate` to compare later builds with
#[derive(clap::Args)]
#[command(mut_arg("format", formats(&[Table, Json])))]
pub struct Args {
    #[command(flatten)]
    inputs: Paths,
    /// Where to write the baseline [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Also record lds, vgprs, agprs, sgprs or occupancy, so that `gate` gates it (repeatable)
    #[arg(long, value_name = "METRIC", value_delimiter = ',')]
    also: Vec<Metric>,
    #[command(flatten)]
    shared: Shared,
}

pub fn run(args: Args, out: &mut Stdout) -> Result<Status, Failure> {
    let mut setup = args.shared.prepare(Detail::Figures, out)?;
    args.also.into_iter().for_each(|metric| setup.config.gate.include(metric));
    let format = setup.format;
    let file = args.output.filter(|path| !is_stream(path));
    match &file {
        Some(file) if args.inputs.paths.iter().any(|input| is_same_file(input, file).unwrap_or(false)) => {
            return Err(
                Problem::new(file.display(), "this is an input; the baseline would replace it").into()
            );
        }
        None if format == Json => {
            return Err(Failure::Usage(
                "a baseline is text; with -o FILE, --format json gives a summary".into(),
            ));
        }
        _ => {}
    }

    let mut report = setup.analyze(&args.inputs.paths);
    report.require_measurements();
    report.require_linking();
    let snapshot = Snapshot::of(&report, &setup.config.gate.recorded());
    for metric in snapshot.lacking(&setup.config.gate.gated()).into_iter().filter(|_| !snapshot.is_empty()) {
        let cause = format!("IR does not tell {}; pass compiled code or --measure", metric.name());
        report
            .problems
            .push(Problem::new(first_few(setup.inputs(&args.inputs.paths).names().iter(), ", "), cause));
    }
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
    if format == Table {
        render::context::write_ir_assumptions(&report, out)?;
        render::context::write_notes(&report, out)?;
    }
    render::gate::recorded(format, &snapshot, &file, &report.problems, out)?;
    conclude(false, &report.problems, out)
}
