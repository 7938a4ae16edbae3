//! `scratchlint advise`.

use std::time::Duration;

use super::page::PageArgs;
use super::printing::{Failure, Stdout, conclude, print_notes};
use super::shared::{Paths, Shared, formats};
use crate::commands::{self, Status};
use crate::document;
use crate::output;
use crate::output::Format::{Html, Json, Table};
use crate::output::export::html::Job;

/// Tries changes on a real back end, and lists those that help
#[derive(clap::Args)]
#[command(mut_arg("format", formats(&[Table, Json, Html])))]
pub struct Args {
    #[command(flatten)]
    inputs: Paths,
    /// Begin no variant after this long, and give what there is [default: 300]
    #[arg(long, value_name = "SECONDS")]
    time_limit: Option<u64>,
    #[command(flatten)]
    page: PageArgs,
    #[command(flatten)]
    shared: Shared,
}

pub fn run(args: Args, out: &mut Stdout) -> Result<Status, Failure> {
    let (format, inputs) = (args.shared.format, args.shared.inputs(args.inputs.paths));
    let setup = args.shared.prepare(out)?;
    let advised = commands::advise(&setup, &inputs, args.time_limit.map(Duration::from_secs))?;
    match format {
        Json => document::write(document::advise(&advised), out)?,
        Html => {
            let (report, options) = (&advised.report, &advised.options);
            args.page.write(
                Job::Advise(&advised),
                &inputs,
                report,
                options,
                &setup.findings(report, options),
                out,
            )?;
        }
        _ => output::advise::text(&advised, out)?,
    }
    print_notes(format, advised.report.all_notes());
    conclude(&advised, out)
}
