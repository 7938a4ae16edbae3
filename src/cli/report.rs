//! `scratchlint report`.

use std::path::PathBuf;

use super::output::{Failure, Status, Stdout, conclude, print_notes};
use super::shared::Shared;
use crate::analysis::{self, Detail};
use crate::render::{self, Format};
use crate::worker::Workers;

/// A row per kernel: predicted for IR, actual for compiled code
#[derive(clap::Args)]
pub struct Args {
    /// IR, code objects, or files and folders that hold them; - is standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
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
    let format = args.shared.format;
    let formats = [Format::Table, Format::Json, Format::Csv, Format::Markdown, Format::Html];
    let detail = match format {
        _ if args.functions => Detail::Source,
        Format::Html => Detail::Program,
        _ => Detail::Figures,
    };
    let parts = render::report::Parts { all_rows: args.all, functions: args.functions };
    let (options, _) = args.shared.prepare(&formats, detail, out)?;
    let report = analysis::analyze(&args.paths, &options, &Workers::default());
    match format {
        Format::Table => render::report::table(&report, &options, parts, out)?,
        Format::Json => render::report::json(&report, &options, parts, out)?,
        _ => render::export::report(format, &report, &options, out)?,
    }
    print_notes(format, report.all_notes());
    conclude(false, &report.problems, out)
}
