//! `scratchlint lint`.

use super::page::PageArgs;
use super::printing::{Failure, Stdout, conclude, print_notes};
use super::shared::{Paths, Shared, formats};
use crate::commands::lint::{Level, RuleName, Setting};
use crate::commands::{self, LintRequest, Linted, Outcome, Status};
use crate::document;
use crate::output;
use crate::output::Format::{Csv, Github, Gitlab, Html, Json, Markdown, Sarif, Table};
use crate::output::diagnostics::Show;
use crate::output::export::html::Job;

/// Findings with source locations and a remedy
#[derive(clap::Args)]
#[command(mut_arg("format", formats(&[Table, Json, Sarif, Github, Gitlab, Markdown, Csv, Html])))]
pub struct Args {
    #[command(flatten)]
    inputs: Paths,
    /// Exit with status 1 on a warning too
    #[arg(long)]
    deny_warnings: bool,
    /// Turn a lint off (repeatable); `scratchlint rules` lists them
    #[arg(short = 'A', long, value_name = "LINT", value_delimiter = ',')]
    allow: Vec<RuleName>,
    /// Make a lint a warning (repeatable); `performance` names all that are about speed
    #[arg(short = 'W', long, value_name = "LINT", value_delimiter = ',')]
    warn: Vec<RuleName>,
    /// Make a lint an error (repeatable)
    #[arg(short = 'D', long, value_name = "LINT", value_delimiter = ',')]
    deny: Vec<RuleName>,
    /// Show notes in full
    #[arg(long)]
    notes: bool,
    /// Show every finding, with notes and without folding repeats
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    page: PageArgs,
    #[command(flatten)]
    shared: Shared,
}

pub fn run(args: Args, out: &mut Stdout) -> Result<Status, Failure> {
    let (format, inputs) = (args.shared.format, args.shared.inputs(args.inputs.paths));
    let mut request = LintRequest { deny_warnings: args.deny_warnings, levels: Vec::new() };
    for (rules, level) in
        [(args.allow, None), (args.warn, Some(Level::Warning)), (args.deny, Some(Level::Error))]
    {
        request.levels.extend(rules.into_iter().map(|rule| (rule, Setting(level))));
    }
    let linted = commands::lint(&args.shared.prepare(out)?, &inputs, &request)?;
    let Linted { report, options, findings, .. } = &linted;
    let show = match (args.all, args.notes) {
        (true, _) => Show::All,
        (false, true) => Show::Notes,
        (false, false) => Show::Usual,
    };
    match format {
        Table => output::diagnostics::text(findings, report, show, out)?,
        Json => document::write(document::lint(&linted), out)?,
        Html => {
            args.page.write(Job::Lint { fails: linted.fails() }, &inputs, report, options, findings, out)?
        }
        _ => output::export::findings(format, findings, report, out)?,
    }
    print_notes(format, report.all_notes());
    conclude(&linted, out)
}
