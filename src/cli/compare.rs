//! `scratchlint compare`.

use std::path::PathBuf;

use super::output::{Failure, Status, Stdout, conclude};
use super::shared::Shared;
use crate::analysis::{self, Detail};
use crate::compare;
use crate::quantity::Tolerance;
use crate::render::{self, Format};
use crate::worker::Workers;

/// Predicted beside actual. With no compiled file, compiles the IR
#[derive(clap::Args)]
pub struct Args {
    /// Text or bitcode, or a file that holds some; - is standard input
    ir: PathBuf,
    /// What the compiler made of it: code objects, assembly, or files that hold them
    compiled: Vec<PathBuf>,
    /// How far an estimate may be off: bytes or a percentage [default: the larger of 64 and 10%]
    #[arg(long, value_name = "AMOUNT")]
    tolerance: Option<Tolerance>,
    /// Show every kernel in a table, also those that match
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    shared: Shared,
}

pub fn run(args: Args, out: &mut Stdout) -> Result<Status, Failure> {
    let format = args.shared.format;
    let (mut options, _) = args.shared.prepare(&[Format::Table, Format::Json], Detail::Figures, out)?;
    if args.compiled.is_empty() {
        analysis::follow_compiler(&mut options.ir).map_err(Failure::Usage)?;
    }
    let sides = compare::gather(&args.ir, &args.compiled, &options, &Workers::default());
    let tolerance = args.tolerance.unwrap_or(Tolerance::ESTIMATE);
    let pairs = compare::pairs(&sides, tolerance);
    let problems = [&sides.predicted.problems[..], &sides.actual.problems].concat();
    match format {
        Format::Json => render::compare::json(&sides, &pairs, &problems, out)?,
        _ => render::compare::table(&sides, &pairs, tolerance, args.all, out)?,
    }
    conclude(!pairs.iter().all(compare::Pair::agrees), &problems, out)
}
