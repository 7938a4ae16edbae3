//! `scratchlint gate`.

use std::path::PathBuf;

use super::page::PageArgs;
use super::printing::{Failure, Stdout, conclude, print_notes};
use super::shared::{Shared, files, formats};
use crate::analysis::Metric;
use crate::commands::{self, GateRequest, Gated, Status};
use crate::document;
use crate::output;
use crate::output::Format::{Csv, Github, Gitlab, Html, Json, Markdown, Sarif, Table};
use crate::output::export::html::Job;
use crate::support::quantity::Tolerance;

/// Fails when a kernel got worse than in a baseline or in another build
#[derive(clap::Args)]
#[command(mut_arg("format", formats(&[Table, Json, Csv, Markdown, Html, Sarif, Github, Gitlab])))]
pub struct Args {
    /// The new build: IR, code objects, or files and folders that hold them; - is standard input
    #[arg(required_unless_present = "build", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// A baseline, a folder of baselines, or another build (repeatable)
    #[arg(long, required = true, value_name = "OLD")]
    against: Vec<PathBuf>,
    /// Accept the present state: write it to the baseline
    #[arg(long)]
    update: bool,
    /// Also fail until improvements are recorded with --update
    #[arg(long)]
    ratchet: bool,
    /// Fail on a new kernel that has scratch, until --update accepts it [default: true]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    deny_new_scratch: Option<bool>,
    /// A change to let pass, as 64, 1KiB or 10%: in scratch, or as lds=10% in another metric (repeatable)
    #[arg(long, value_name = "[METRIC=]AMOUNT", value_parser = metric_and_tolerance)]
    tolerance: Vec<(Metric, Tolerance)>,
    /// Also gate lds, vgprs, agprs, sgprs, occupancy, sgpr-spills, or any growth in vgpr-spills (repeatable)
    #[arg(long, value_name = "METRIC", value_delimiter = ',')]
    also: Vec<Metric>,
    /// Do not gate this metric, such as scratch, dynamic-stack or vgpr-spills (repeatable)
    #[arg(long, value_name = "METRIC", value_delimiter = ',')]
    ignore: Vec<Metric>,
    /// List every change in a table, not only the first of each kind
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    page: PageArgs,
    #[command(flatten)]
    shared: Shared,
}

fn metric_and_tolerance(text: &str) -> Result<(Metric, Tolerance), crate::support::problem::Problem> {
    let (metric, amount) = text.split_once('=').unwrap_or((Metric::Scratch.name(), text));
    Ok((metric.parse()?, amount.parse()?))
}

pub fn run(args: Args, out: &mut Stdout) -> Result<Status, Failure> {
    let (format, new) = (args.shared.format, args.shared.inputs(args.paths));
    let request = GateRequest {
        update: args.update,
        ratchet: args.ratchet,
        deny_new_scratch: args.deny_new_scratch,
        tolerances: args.tolerance,
        also: args.also,
        ignore: args.ignore,
    };
    let (setup, old) = (args.shared.prepare(out)?, files(args.against));
    let gated = commands::gate(&setup, &new, &old, &request)?;
    let Gated { verdict, report, options } = &gated;
    match format {
        Table => output::gate::table(verdict, report, args.all, out)?,
        Json => document::write(document::gate(&gated), out)?,
        Html => {
            let job = Job::Gate { verdict, against: old.names() };
            args.page.write(job, &new, report, options, &setup.findings(report, options), out)?;
        }
        _ => output::export::gate(format, verdict, out)?,
    }
    print_notes(format, output::gate::words::remarks(verdict));
    conclude(&gated, out)
}
