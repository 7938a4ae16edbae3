//! `scratchlint lint`.

use std::path::PathBuf;

use super::output::{Failure, Status, Stdout, conclude, print_notes};
use super::shared::Shared;
use crate::analysis::{self, Detail};
use crate::lint::{self, Level, RuleName, Setting};
use crate::render::diagnostics::Show;
use crate::render::{self, Format};
use crate::worker::Workers;

/// Findings with source locations and a remedy
#[derive(clap::Args)]
pub struct Args {
    /// IR, code objects, or files and folders that hold them; - is standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Exit with status 1 on a warning too
    #[arg(long)]
    deny_warnings: bool,
    /// Turn a lint off (repeatable); `scratchlint rules` lists them
    #[arg(short = 'A', long, value_name = "LINT", value_delimiter = ',')]
    allow: Vec<RuleName>,
    /// Make a lint a warning (repeatable)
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
    shared: Shared,
}

pub fn run(args: Args, out: &mut Stdout) -> Result<Status, Failure> {
    let format = args.shared.format;
    let formats = [Format::Table, Format::Json, Format::Sarif, Format::Github, Format::Markdown, Format::Csv];
    let (options, mut config) = args.shared.prepare(&formats, Detail::Source, out)?;
    for (rules, level) in
        [(args.allow, None), (args.warn, Some(Level::Warning)), (args.deny, Some(Level::Error))]
    {
        rules.into_iter().for_each(|rule| config.lint.force(rule, Setting(level)));
    }
    let mut report = analysis::analyze(&args.paths, &options, &Workers::default());
    report.note_idle_device(&options);
    report.note_idle_facts(&options);
    report.note_unlinked_objects(&options);
    report.note_unknown_registers();
    let findings = lint::check(&report, &options, &config.lint, &config.budget);
    let show = match (args.all, args.notes) {
        (true, _) => Show::All,
        (false, true) => Show::Notes,
        (false, false) => Show::Usual,
    };
    match format {
        Format::Table => render::diagnostics::text(&findings, &report, show, out)?,
        Format::Json => render::diagnostics::json(&findings, &report, out)?,
        _ => render::export::findings(format, &findings, &report, out)?,
    }
    let failing = if args.deny_warnings || config.lint.deny_warnings { Level::Warning } else { Level::Error };
    print_notes(format, report.all_notes());
    conclude(findings.iter().any(|finding| finding.level >= failing), &report.problems, out)
}
