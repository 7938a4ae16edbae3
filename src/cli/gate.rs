//! `scratchlint gate`.

use std::path::PathBuf;

use super::printing::{Failure, Stdout};
use super::shared::{PageArgs, Shared, files, formats};
use crate::commands::Status;
use crate::commands::gate::{self, GateOptions};
use crate::output::Format::*;
use crate::output::export;
use crate::output::export::html::Job;

/// Fails when a kernel got worse than in a baseline or in another build
#[derive(clap::Args)]
#[command(mut_arg("format", formats(&[Table, Short, Json, Csv, Markdown, Html, Sarif, Github, Gitlab])))]
pub struct Args {
    /// The new build: IR, code objects, or files and folders that hold them; - is standard input
    #[arg(required_unless_present = "build", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// A baseline, a folder of baselines, or another build (repeatable)
    #[arg(long, required = true, value_name = "OLD")]
    against: Vec<PathBuf>,
    #[command(flatten)]
    own: GateOptions,
    #[command(flatten)]
    page: PageArgs,
    #[command(flatten)]
    shared: Shared,
}

pub fn run(args: Args, out: &mut Stdout) -> Result<Status, Failure> {
    let run = args.shared.begin(args.paths, out)?;
    let old = files(args.against);
    run.finish(gate::run(&run.setup, &run.inputs, &old, &args.own), out, |result, out| match run.format {
        Html => {
            let job = Job::Gate { verdict: &result.verdict, against: old.names() };
            run.page(&args.page, job, (&result.report, &result.options), None, out)
        }
        format => export::gate(format, &result.verdict, out),
    })
}
