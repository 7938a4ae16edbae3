//! `scratchlint baseline`.

use super::printing::print_notes;
use super::printing::{Failure, Stdout};
use super::shared::{Paths, Shared, formats};
use crate::commands::Status;
use crate::commands::gate::{self, BaselineOptions};
use crate::output::Format::*;
use crate::support::problem::Problem;

/// Records today's figures, for `gate` to compare later builds with
#[derive(clap::Args)]
#[command(mut_arg("format", formats(&[Table, Json])))]
pub struct Args {
    #[command(flatten)]
    inputs: Paths,
    #[command(flatten)]
    own: BaselineOptions,
    #[command(flatten)]
    shared: Shared,
}

pub fn run(args: Args, out: &mut Stdout) -> Result<Status, Failure> {
    let run = args.shared.begin(args.inputs.paths, out)?;
    let is_piped = args.own.file().is_none();
    if is_piped && run.format == Json {
        return Err(
            Problem::setting("a baseline is text; with -o FILE, --format json gives a summary").into()
        );
    }
    let result = gate::record(&run.setup, &run.inputs, &args.own);
    if is_piped && let Ok(baseline) = &result {
        print_notes(baseline.notes());
    }
    run.finish(result, out, |_, _| Ok(()))
}
