//! `scratchlint advise`.

use std::time::Duration;

use super::output::{Failure, Stdout, conclude, print_notes};
use super::shared::{Paths, Shared, formats};
use crate::command::{self, Status};
use crate::render::Format::{Json, Table};
use crate::{document, render};

/// Tries changes on a real back end, and lists those that help
#[derive(clap::Args)]
#[command(mut_arg("format", formats(&[Table, Json])))]
pub struct Args {
    #[command(flatten)]
    inputs: Paths,
    /// Begin no variant after this long, and give what there is [default: 300]
    #[arg(long, value_name = "SECONDS")]
    time_limit: Option<u64>,
    #[command(flatten)]
    shared: Shared,
}

pub fn run(args: Args, out: &mut Stdout) -> Result<Status, Failure> {
    let (format, inputs) = (args.shared.format, args.shared.inputs(args.inputs.paths));
    let advised =
        command::advise(&args.shared.prepare(out)?, &inputs, args.time_limit.map(Duration::from_secs))?;
    match format {
        Json => document::write(document::advise(&advised), out)?,
        _ => render::advise::text(&advised, out)?,
    }
    print_notes(format, advised.report.all_notes());
    conclude(&advised, out)
}
