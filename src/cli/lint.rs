//! `scratchlint lint`.

use super::printing::{Failure, Stdout};
use super::shared::{PageArgs, Paths, Shared, formats};
use crate::commands::Outcome;
use crate::commands::Status;
use crate::commands::lint::{self, LintOptions};
use crate::output::Format::*;
use crate::output::export;
use crate::output::export::html::Job;

/// Findings with source locations and a remedy
#[derive(clap::Args)]
#[command(mut_arg("format", formats(&[Table, Short, Json, Sarif, Github, Gitlab, Markdown, Csv, Html])))]
pub struct Args {
    #[command(flatten)]
    inputs: Paths,
    #[command(flatten)]
    own: LintOptions,
    #[command(flatten)]
    page: PageArgs,
    #[command(flatten)]
    shared: Shared,
}

pub fn run(args: Args, out: &mut Stdout) -> Result<Status, Failure> {
    let run = args.shared.begin(args.inputs.paths, out)?;
    run.finish(lint::run(&run.setup, &run.inputs, &args.own), out, |result, out| match run.format {
        Html => {
            let job = Job::Lint { fails: result.fails() };
            run.page(&args.page, job, (&result.report, &result.options), Some(&result.findings), out)
        }
        format => export::findings(format, result, out),
    })
}
