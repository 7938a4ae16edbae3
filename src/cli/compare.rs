//! `scratchlint compare`.

use std::path::PathBuf;

use super::output::{Failure, Status, Stdout, conclude};
use super::shared::{Shared, formats};
use crate::analysis::Detail;
use crate::compare;
use crate::quantity::Tolerance;
use crate::render::Format::{Json, Table};
use crate::render::{self};

/// Predicted beside actual. With no compiled file, compiles the IR
#[derive(clap::Args)]
#[command(mut_arg("format", formats(&[Table, Json])))]
pub struct Args {
    /// Text or bitcode, or a file that holds some; - is standard input. With -p, a source file
    #[arg(required_unless_present = "build")]
    ir: Option<PathBuf>,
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
    let setup = args.shared.prepare(Detail::Figures, out)?;
    let format = setup.format;
    let sides =
        compare::gather(&setup.inputs(args.ir.as_slice()), &args.compiled, &setup.options, &setup.tools);
    let tolerance = args.tolerance.unwrap_or(Tolerance::ESTIMATE);
    let pairs = compare::pairs(&sides, tolerance);
    let problems = [&sides.predicted.problems[..], &sides.actual.problems].concat();
    match format {
        Json => render::compare::json(&sides, &pairs, &problems, out)?,
        _ => render::compare::table(&sides, &pairs, tolerance, args.all, out)?,
    }
    conclude(!pairs.iter().all(compare::Pair::agrees), &problems, out)
}
