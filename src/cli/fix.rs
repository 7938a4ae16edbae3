//! `scratchlint fix`.

use std::io::Write;
use std::path::{Path, PathBuf};

use same_file::is_same_file;

use super::output::{Failure, Status, Stdout, conclude, write_file};
use super::shared::{Setup, Shared, formats};
use crate::analysis::Detail;
use crate::fix::{self, Fixed, Request};
use crate::input::is_stream;
use crate::problem::Problem;
use crate::render::Format::{Json, Table};
use crate::render::{self};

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
    let setup = args.shared.prepare(Detail::Program, out)?;
    let (format, options) = (setup.format, &setup.options);
    let is_piped = is_stream(&args.output);
    let outcome = rewrite(&args.input, &args.output, args.whole_program, &setup).and_then(|fixed| {
        if !is_piped {
            write_file(&args.output, &fixed.module)?;
        }
        Ok(fixed)
    });
    let fixed = match outcome {
        Ok(fixed) => fixed,
        Err(problem) => {
            let problems = [problem];
            if format == Json && !is_piped {
                render::fix::json(None, &problems, out)?;
            }
            return conclude(false, &problems, out);
        }
    };
    let (mut stderr, destination) = (anstream::stderr(), args.output.display().to_string());
    if is_piped {
        // Bitcode must not pass through the stream that strips colours.
        std::io::stdout().write_all(&fixed.module).and_then(|()| std::io::stdout().flush())?;
    }
    let account: &mut dyn Write = if is_piped { &mut stderr } else { out };
    match format {
        Json => render::fix::json(Some(&fixed), &[], account)?,
        _ => render::fix::text(
            &fixed,
            if is_piped { "standard output" } else { &destination },
            options,
            account,
        )?,
    }
    Ok(Status::Clean)
}

fn rewrite(input: &Path, output: &Path, is_whole_program: bool, setup: &Setup) -> Result<Fixed, Problem> {
    let Setup { options, tools, .. } = setup;
    if is_same_file(input, output).unwrap_or(false) {
        return Err(Problem::new(
            output.display(),
            "this is the input, which `fix` never overwrites; name another file",
        ));
    }
    let mut problems = Vec::new();
    let mut modules = setup.inputs(&[input.to_owned()]).modules(options, tools, &mut problems);
    if let Some(problem) = problems.into_iter().next() {
        return Err(problem);
    }
    modules.retain(|module| module.target.as_ref().is_none_or(|target| options.filter.keeps_target(target)));
    let [module] = &modules[..] else {
        let cause = format!(
            "it holds {} modules, and `fix` takes one; choose with --target, or join them with --link",
            modules.len()
        );
        return Err(Problem::new(input.display(), cause));
    };
    let as_text = match output.extension().map(|extension| extension.to_ascii_lowercase()) {
        Some(extension) if extension == "ll" || extension == "bc" => extension == "ll",
        _ => !module.has_bitcode(),
    };
    fix::fix(module, Request { is_whole_program, as_text }, options, tools)
        .map_err(|cause| Problem::new(&module.source, cause))
}
