//! `scratchlint compare`.

use std::path::PathBuf;

use super::printing::{Failure, Stdout};
use super::shared::{Shared, files, formats};
use crate::commands::Status;
use crate::commands::compare::{self, CompareOptions};
use crate::output::Format::*;

/// Predicted beside actual. With no compiled file, compiles the IR
#[derive(clap::Args)]
#[command(mut_arg("format", formats(&[Table, Json])))]
pub struct Args {
    /// Text or bitcode, or a file that holds some; - is standard input. With -p, a source file
    #[arg(required_unless_present = "build")]
    ir: Option<PathBuf>,
    /// What the compiler made of it: code objects, assembly, or files that hold them
    compiled: Vec<PathBuf>,
    #[command(flatten)]
    own: CompareOptions,
    #[command(flatten)]
    shared: Shared,
}

pub fn run(args: Args, out: &mut Stdout) -> Result<Status, Failure> {
    let run = args.shared.begin(Vec::from_iter(args.ir), out)?;
    run.finish(compare::run(&run.setup, &run.inputs, &files(args.compiled), &args.own), out, |_, _| Ok(()))
}
