//! `scratchlint diff`.

use std::path::PathBuf;

use super::printing::{Failure, Stdout};
use super::shared::{PageArgs, Shared, files, formats};
use crate::commands::Status;
use crate::commands::diff::{self, DiffOptions};
use crate::output::Format::*;
use crate::output::export;
use crate::output::export::html::Job;

/// Every kernel whose figures differ between two builds
#[derive(clap::Args)]
#[command(mut_arg("format", formats(&[Table, Json, Csv, Markdown, Html])))]
pub struct Args {
    /// The earlier build, as one file or folder, or a baseline
    old: PathBuf,
    /// The later one
    new: PathBuf,
    #[command(flatten)]
    own: DiffOptions,
    #[command(flatten)]
    page: PageArgs,
    #[command(flatten)]
    shared: Shared,
}

pub fn run(args: Args, out: &mut Stdout) -> Result<Status, Failure> {
    let run = args.shared.begin(vec![args.new], out)?;
    let old = files(vec![args.old]);
    run.finish(diff::run(&run.setup, &old, &run.inputs, &args.own), out, |diff, out| match run.format {
        Html => run.page(
            &args.page,
            Job::Diff { diff, against: old.names() },
            (&diff.new, &diff.options),
            None,
            out,
        ),
        format => export::diff(format, diff, out),
    })
}
