//! `scratchlint compare`.

use std::path::PathBuf;

use super::printing::{Failure, Stdout, conclude};
use super::shared::{Shared, files, formats};
use crate::commands::{self, Status};
use crate::document;
use crate::output;
use crate::output::Format::{Json, Table};
use crate::support::quantity::Tolerance;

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
    let (format, ir) = (args.shared.format, args.shared.inputs(Vec::from_iter(args.ir)));
    let compared = commands::compare(&args.shared.prepare(out)?, &ir, &files(args.compiled), args.tolerance)?;
    let pairs = compared.pairs();
    match format {
        Json => document::write(document::compare(&compared, &pairs), out)?,
        _ => output::compare::table(&compared.sides, &pairs, compared.tolerance, args.all, out)?,
    }
    conclude(&compared, out)
}
