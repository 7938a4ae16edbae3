//! `scratchlint why`.

use super::output::{Failure, Status, Stdout, conclude, print_notes};
use super::shared::{Paths, Shared, formats};
use crate::analysis::Detail;
use crate::render::Format::{Dot, Html, Json, Table};
use crate::render::{self};

/// The causes of a kernel's scratch, dynamic stack and LDS, as call paths
#[derive(clap::Args)]
#[command(mut_arg("format", formats(&[Table, Json, Dot, Html])))]
pub struct Args {
    #[command(flatten)]
    inputs: Paths,
    /// Show every kernel, frame, object and cause, not only the largest
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    shared: Shared,
}

pub fn run(args: Args, out: &mut Stdout) -> Result<Status, Failure> {
    let setup = args.shared.prepare(Detail::Program, out)?;
    let (format, options, mut report) = (setup.format, &setup.options, setup.analyze(&args.inputs.paths));
    report.note_idle_facts(options);
    report.note_assumed_runtime(options);
    match format {
        Table => render::why::text(&report, options, args.all, out)?,
        Json => render::why::json(&report, options, out)?,
        Dot => render::dot::write(&report, options, out)?,
        _ => render::export::report(format, &report, options, out)?,
    }
    print_notes(format, report.all_notes());
    conclude(false, &report.problems, out)
}
