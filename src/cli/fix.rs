//! `scratchlint fix`.

use std::io::Write;
use std::path::PathBuf;

use super::printing::{Failure, Stdout, stderr};
use super::shared::{Run, Shared, formats};
use crate::commands::{Status, document, fix};
use crate::containers::is_stream;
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
    let Run { setup, inputs, format } = args.shared.begin(vec![args.input], out)?;
    let is_piped = is_stream(&args.output);
    let outcome = fix::run(&setup, &inputs, &args.output, args.whole_program);
    if let Err(problem) = &outcome
        && format == Json
        && !is_piped
    {
        document::write(fix::document::fix(None, std::slice::from_ref(problem)), out)?;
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
        Json => document::write(fix::document::fix(Some(&fixed), &[]), account)?,
        _ => output::fix::text(&fixed, &destination, &options, account)?,
    }
    Ok(Status::Clean)
}
