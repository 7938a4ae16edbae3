//! `scratchlint why`.

use super::printing::{Failure, Stdout};
use super::shared::{PageArgs, Paths, Shared, formats};
use crate::commands::Status;
use crate::commands::why::{self, WhyOptions};
use crate::output::Format::*;
use crate::output::dot;
use crate::output::export::html::Job;

/// The causes of a kernel's scratch, dynamic stack and LDS, as call paths
#[derive(clap::Args)]
#[command(mut_arg("format", formats(&[Table, Json, Dot, Html])))]
pub struct Args {
    #[command(flatten)]
    inputs: Paths,
    #[command(flatten)]
    own: WhyOptions,
    #[command(flatten)]
    page: PageArgs,
    #[command(flatten)]
    shared: Shared,
}

pub fn run(args: Args, out: &mut Stdout) -> Result<Status, Failure> {
    let run = args.shared.begin(args.inputs.paths, out)?;
    run.finish(why::run(&run.setup, &run.inputs, &args.own), out, |result, out| match run.format {
        Html => run.page(&args.page, Job::Why, (&result.report, &result.options), None, out),
        _ => dot::write(&result.report, &result.options, out),
    })
}
