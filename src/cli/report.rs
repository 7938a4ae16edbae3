//! `scratchlint report`.

use super::output::{Failure, Status, Stdout, conclude, print_notes};
use super::shared::{Paths, Shared, formats};
use crate::analysis::Detail;
use crate::render::Format::{Csv, Html, Json, Markdown, Table};
use crate::render::{self};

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
    #[command(flatten)]
    shared: Shared,
}

pub fn run(args: Args, out: &mut Stdout) -> Result<Status, Failure> {
    let mut setup = args.shared.prepare(Detail::Figures, out)?;
    setup.options.detail = match (setup.format, args.functions) {
        (Table | Json, true) => Detail::Source,
        (_, true) => return Err(Failure::Usage("--functions needs the format table or json".into())),
        (Html, false) => Detail::Program,
        (_, false) => Detail::Figures,
    };
    let parts = render::report::Parts { all_rows: args.all, functions: args.functions };
    let (format, options, mut report) = (setup.format, &setup.options, setup.analyze(&args.inputs.paths));
    report.note_assumed_runtime(options);
    match format {
        Table => render::report::table(&report, options, parts, out)?,
        Json => render::report::json(&report, options, parts, out)?,
        _ => render::export::report(format, &report, options, out)?,
    }
    print_notes(format, report.all_notes());
    conclude(false, &report.problems, out)
}
