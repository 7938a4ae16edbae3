//! `scratchlint completions` and `scratchlint man`.

use std::io::Write;

use clap::{Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;

use super::Cli;
use super::printing::{Failure, Stdout};
use crate::commands::Status;

/// Prints a completion script for a shell
#[derive(clap::Args)]
pub struct CompletionArgs {
    #[arg(ignore_case = true)]
    shell: Shell,
}

/// Prints the manual page, in roff
#[derive(clap::Args)]
pub struct ManArgs {}

pub fn completions(args: CompletionArgs, out: &mut Stdout) -> Result<Status, Failure> {
    // The generator panics on a write error, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "scratchlint", &mut script);
    out.write_all(&script)?;
    Ok(Status::Clean)
}

/// One page, with a section for each command.
pub fn man(out: &mut Stdout) -> Result<Status, Failure> {
    let mut program = Cli::command().disable_help_subcommand(true);
    program.build();
    let page = Man::new(program.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    program.get_subcommands().try_for_each(|command| write_section(command, out))?;
    out.write_all(include_bytes!("manual.roff"))?;
    Ok(Status::Clean)
}

fn write_section(command: &Command, out: &mut Stdout) -> std::io::Result<()> {
    let page = Man::new(command.clone());
    let mut text = Vec::new();
    page.render_description_section(&mut text)?;
    page.render_options_section(&mut text)?;
    writeln!(out, ".SH \"SCRATCHLINT {}\"", command.get_name().to_uppercase())?;
    writeln!(
        out,
        ".B {}",
        command.clone().render_usage().to_string().trim_start_matches("Usage: ").replace('-', "\\-")
    )?;
    write!(out, "{}", String::from_utf8_lossy(&text).replace("\n.SH ", "\n.SS "))
}
