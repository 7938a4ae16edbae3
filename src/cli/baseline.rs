//! `scratchlint baseline`.

use std::io::Write;
use std::path::PathBuf;

use super::printing::{Failure, Stdout, conclude};
use super::shared::{Paths, Shared, formats};
use crate::analysis::Metric;
use crate::commands::{self, Status, Stop};
use crate::containers::is_stream;
use crate::document;
use crate::output;
use crate::output::Format::{Json, Table};

/// Records today's figures, for `gate` to compare later builds with
#[derive(clap::Args)]
#[command(mut_arg("format", formats(&[Table, Json])))]
pub struct Args {
    #[command(flatten)]
    inputs: Paths,
    /// Where to write the baseline [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Also record lds, vgprs, agprs, sgprs, occupancy or sgpr-spills, so that `gate` gates it (repeatable)
    #[arg(long, value_name = "METRIC", value_delimiter = ',')]
    also: Vec<Metric>,
    #[command(flatten)]
    shared: Shared,
}

pub fn run(args: Args, out: &mut Stdout) -> Result<Status, Failure> {
    let (format, inputs) = (args.shared.format, args.shared.inputs(args.inputs.paths));
    let setup = args.shared.prepare(out)?;
    let file = args.output.filter(|path| !is_stream(path));
    if file.is_none() && format == Json {
        return Err(
            Stop::Usage("a baseline is text; with -o FILE, --format json gives a summary".into()).into()
        );
    }
    let recorded = commands::baseline(&setup, &inputs, &args.also, file.as_deref())?;
    match (file, format) {
        (None, _) => out.write_all(recorded.text.as_deref().unwrap_or_default().as_bytes())?,
        (Some(_), Json) => document::write(document::baseline(&recorded), out)?,
        (Some(_), _) => output::gate::recorded(&recorded, out)?,
    }
    conclude(&recorded, out)
}
