//! `scratchlint fix`.

use std::io::Write;
use std::path::PathBuf;

use super::printing::{Failure, Stdout, stderr};
use super::shared::{Shared, formats};
use crate::commands::{self, Status, Stop};
use crate::containers::is_stream;
use crate::document;
use crate::output;
use crate::output::Format::{Json, Table};

/// Adds `norecurse` where it is provably true
#[derive(clap::Args)]
#[command(mut_arg("format", formats(&[Table, Json])))]
pub struct Args {
    /// One IR module, as text or bitcode; - is standard input
    #[arg(value_name = "IR")]
    input: PathBuf,
    /// Where to write the result: text for .ll, bitcode for .bc, else as the input is; - is standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// No other module calls into this one by name, or replaces its functions
    #[arg(long)]
    whole_program: bool,
    #[command(flatten)]
    shared: Shared,
}

pub fn run(args: Args, out: &mut Stdout) -> Result<Status, Failure> {
    let (format, input) = (args.shared.format, args.shared.inputs(vec![args.input]));
    let is_piped = is_stream(&args.output);
    let outcome = commands::fix(&args.shared.prepare(out)?, &input, &args.output, args.whole_program);
    if let Err(Stop::Input(problem)) = &outcome
        && format == Json
        && !is_piped
    {
        document::write(document::fix(None, std::slice::from_ref(problem)), out)?;
    }
    let (fixed, options) = outcome?;

    let mut stderr = stderr();
    let (account, destination): (&mut dyn Write, _) = if is_piped {
        // Bitcode must not pass through the stream that strips colours.
        std::io::stdout().write_all(&fixed.module).and_then(|()| std::io::stdout().flush())?;
        (&mut stderr, "standard output".to_owned())
    } else {
        (out, args.output.display().to_string())
    };
    match format {
        Json => document::write(document::fix(Some(&fixed), &[]), account)?,
        _ => output::fix::text(&fixed, &destination, &options, account)?,
    }
    Ok(Status::Clean)
}
