//! `scratchlint report`.

use super::page::PageArgs;
use super::printing::{Failure, Stdout, conclude, print_notes};
use super::shared::{Paths, Shared, formats};
use crate::analysis::{Detail, Order};
use crate::commands::{self, Reported, Status, Stop};
use crate::document;
use crate::output;
use crate::output::Format::{Csv, Html, Json, Markdown, Table};
use crate::output::export::html::Job;

/// A row per kernel: predicted for IR, actual for compiled code
#[derive(clap::Args)]
#[command(mut_arg("format", formats(&[Table, Json, Csv, Markdown, Html])))]
pub struct Args {
    #[command(flatten)]
    inputs: Paths,
    /// Show every kernel in a table, not only the worst
    #[arg(long)]
    all: bool,
    /// Add each function's frame, flags and inferred attributes
    #[arg(long)]
    functions: bool,
    /// Order by name, or worst first in a figure such as scratch, spills, vgprs or waves [default: worst; JSON and CSV keep the input's order]
    #[arg(long, value_name = "KEY")]
    sort: Option<Order>,
    #[command(flatten)]
    page: PageArgs,
    #[command(flatten)]
    shared: Shared,
}

pub fn run(args: Args, out: &mut Stdout) -> Result<Status, Failure> {
    let (format, inputs) = (args.shared.format, args.shared.inputs(args.inputs.paths));
    let setup = args.shared.prepare(out)?;
    let detail = match (format, args.functions) {
        (Table | Json, true) => Detail::Source,
        (_, true) => return Err(Stop::Usage("--functions needs the format table or json".into()).into()),
        (_, false) => Detail::Figures,
    };
    let mut reported = commands::report(&setup, &inputs, detail)?;
    reported.report.order = args.sort;
    let Reported { report, options } = &reported;
    let parts = output::report::Parts { all_rows: args.all, functions: args.functions };
    match format {
        Table => output::report::table(report, options, parts, out)?,
        Json => document::write(document::report(&reported, args.functions), out)?,
        Html => {
            args.page.write(Job::Report, &inputs, report, options, &setup.findings(report, options), out)?
        }
        _ => output::export::report(format, report, out)?,
    }
    print_notes(format, report.all_notes());
    conclude(&reported, out)
}
