//! `scratchlint why`.

use std::path::PathBuf;

use super::output::{Failure, Status, Stdout, conclude, print_notes};
use super::shared::Shared;
use crate::analysis::{self, Detail};
use crate::render::{self, Format};
use crate::worker::Workers;

/// The causes of a kernel's scratch, dynamic stack and LDS, as call paths
#[derive(clap::Args)]
pub struct Args {
    /// IR, code objects, or files and folders that hold them; - is standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Show every kernel, frame, object and cause, not only the largest
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    shared: Shared,
}

pub fn run(args: Args, out: &mut Stdout) -> Result<Status, Failure> {
    let format = args.shared.format;
    let formats = [Format::Table, Format::Json, Format::Dot, Format::Html];
    let (options, _) = args.shared.prepare(&formats, Detail::Program, out)?;
    let mut report = analysis::analyze(&args.paths, &options, &Workers::default());
    report.note_idle_device(&options);
    report.note_idle_facts(&options);
    report.note_unlinked_objects(&options);
    match format {
        Format::Table => render::why::text(&report, &options, args.all, out)?,
        Format::Json => render::why::json(&report, &options, out)?,
        Format::Dot => render::dot::write(&report, &options, out)?,
        _ => render::export::report(format, &report, &options, out)?,
    }
    print_notes(format, report.all_notes());
    conclude(false, &report.problems, out)
}
