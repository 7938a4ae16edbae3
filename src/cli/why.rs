//! `scratchlint why`.

use super::page::PageArgs;
use super::printing::{Failure, Stdout, conclude, print_notes};
use super::shared::{Paths, Shared, formats};
use crate::commands::{self, Reported, Status};
use crate::document;
use crate::output;
use crate::output::Format::{Dot, Html, Json, Table};
use crate::output::export::html::Job;

/// The causes of a kernel's scratch, dynamic stack and LDS, as call paths
#[derive(clap::Args)]
#[command(mut_arg("format", formats(&[Table, Json, Dot, Html])))]
pub struct Args {
    #[command(flatten)]
    inputs: Paths,
    /// Show every kernel, frame, object and cause, not only the largest
    #[arg(long)]
    all: bool,
    /// Add the live registers of each source line
    #[arg(long)]
    pressure: bool,
    #[command(flatten)]
    page: PageArgs,
    #[command(flatten)]
    shared: Shared,
}

pub fn run(args: Args, out: &mut Stdout) -> Result<Status, Failure> {
    let (format, inputs) = (args.shared.format, args.shared.inputs(args.inputs.paths));
    let setup = args.shared.prepare(out)?;
    let reported = commands::why(&setup, &inputs, args.pressure)?;
    let Reported { report, options } = &reported;
    match format {
        Table => output::why::text(report, options, args.all, out)?,
        Json => document::write(document::why(&reported), out)?,
        Dot => output::dot::write(report, options, out)?,
        _ => args.page.write(Job::Why, &inputs, report, options, &setup.findings(report, options), out)?,
    }
    print_notes(format, report.all_notes());
    conclude(&reported, out)
}
