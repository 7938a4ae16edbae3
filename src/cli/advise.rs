//! `scratchlint advise`.

use super::printing::{Failure, Stdout, stderr};
use super::shared::{PageArgs, Paths, Shared, formats};
use crate::commands::Status;
use crate::commands::advise::{self, AdviseOptions};
use crate::output::Format::*;
use crate::output::advise::patch;
use crate::output::export::html::Job;

/// Tries changes on a real back end, and lists those that help
#[derive(clap::Args)]
#[command(mut_arg("format", formats(&[Table, Json, Html, Patch])))]
pub struct Args {
    #[command(flatten)]
    inputs: Paths,
    #[command(flatten)]
    own: AdviseOptions,
    #[command(flatten)]
    page: PageArgs,
    #[command(flatten)]
    shared: Shared,
}

pub fn run(args: Args, out: &mut Stdout) -> Result<Status, Failure> {
    let run = args.shared.begin(args.inputs.paths, out)?;
    run.finish(advise::run(&run.setup, &run.inputs, &args.own), out, |result, out| match run.format {
        Patch => patch(result, out, &mut stderr()),
        _ => run.page(&args.page, Job::Advise(result), (&result.report, &result.options), None, out),
    })
}
