//! `scratchlint report`.

use super::printing::{Failure, Stdout};
use super::shared::{PageArgs, Paths, Shared, formats};
use crate::commands::Status;
use crate::commands::report::{self, ReportOptions};
use crate::output::Format::*;
use crate::output::export;
use crate::output::export::html::Job;
use crate::support::problem::Problem;

/// A row per kernel: predicted for IR, actual for compiled code
#[derive(clap::Args)]
#[command(mut_arg("format", formats(&[Table, Json, Csv, Markdown, Html])))]
pub struct Args {
    #[command(flatten)]
    inputs: Paths,
    #[command(flatten)]
    own: ReportOptions,
    #[command(flatten)]
    page: PageArgs,
    #[command(flatten)]
    shared: Shared,
}

pub fn run(args: Args, out: &mut Stdout) -> Result<Status, Failure> {
    let run = args.shared.begin(args.inputs.paths, out)?;
    if args.own.functions && !matches!(run.format, Table | Json) {
        return Err(Problem::setting("--functions needs the format table or json").into());
    }
    run.finish(report::run(&run.setup, &run.inputs, &args.own), out, |result, out| match run.format {
        Html => run.page(&args.page, Job::Report, (&result.report, &result.options), None, out),
        format => export::report(format, &result.report, out),
    })
}
