//! The command line: one file per command.

mod advise;
mod baseline;
mod compare;
mod diff;
mod fix;
mod gate;
mod lint;
mod manual;
mod printing;
mod report;
mod rules;
mod shared;
mod why;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use printing::Failure;

use crate::commands::Status;
use crate::support::resources;

/// Predicts, explains and gates the scratch, stack and LDS use of AMD GPU kernels.
#[derive(Parser)]
#[command(name = "scratchlint", version, max_term_width = 110)]
#[command(after_help = "Exit status: 0 clean; 1 a finding at error level, a disagreement or a regression; \
                        2 the job could not be done in full.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Report(report::Args),
    Why(why::Args),
    Lint(lint::Args),
    Advise(advise::Args),
    Compare(compare::Args),
    Diff(diff::Args),
    Fix(fix::Args),
    Baseline(baseline::Args),
    Gate(gate::Args),
    Rules(rules::Args),
    Completions(manual::CompletionArgs),
    Man(manual::ManArgs),
}

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    let command = Cli::parse().command;
    if let Some(threads) = resources::reduced_threads()
        && let Err(error) =
            rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread().build_global()
    {
        printing::print_error(&format!("cannot start threads: {error}{}", resources::hint()));
        return ExitCode::from(Status::Incomplete as u8);
    }
    resources::exit_instead_of_aborting(Status::Incomplete as i32);
    crate::compilers::remove_folders_on_signals();
    let mut out = printing::Stdout::new();
    let outcome = match command {
        Command::Report(args) => report::run(args, &mut out),
        Command::Why(args) => why::run(args, &mut out),
        Command::Lint(args) => lint::run(args, &mut out),
        Command::Advise(args) => advise::run(args, &mut out),
        Command::Compare(args) => compare::run(args, &mut out),
        Command::Diff(args) => diff::run(args, &mut out),
        Command::Fix(args) => fix::run(args, &mut out),
        Command::Baseline(args) => baseline::run(args, &mut out),
        Command::Gate(args) => gate::run(args, &mut out),
        Command::Rules(args) => rules::run(args, &mut out),
        Command::Completions(args) => manual::completions(args, &mut out),
        Command::Man(_) => manual::man(&mut out),
    };
    let status = match outcome.and_then(|status| Ok(out.flush().map(|()| status)?)) {
        Ok(status) => status,
        // The reader has left, as `head` does; there is nobody to tell.
        Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => Status::Incomplete,
        Err(Failure::Problem(problem)) if !problem.place.is_empty() => {
            printing::print_problem(&problem);
            Status::Incomplete
        }
        Err(failure) => {
            printing::print_error(&failure);
            Status::Incomplete
        }
    };
    ExitCode::from(status as u8)
}
