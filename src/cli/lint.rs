//! `scratchlint lint`.

use super::output::{Failure, Status, Stdout, conclude, print_notes};
use super::shared::{Paths, Shared, formats};
use crate::analysis::Detail;
use crate::lint::{self, Level, RuleName, Setting};
use crate::render::Format::{Csv, Github, Json, Markdown, Sarif, Table};
use crate::render::diagnostics::Show;
use crate::render::{self};

/// Findings with source locations and a remedy
#[derive(clap::Args)]
#[command(mut_arg("format", formats(&[Table, Json, Sarif, Github, Markdown, Csv])))]
pub struct Args {
    #[command(flatten)]
    inputs: Paths,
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
    let mut setup = args.shared.prepare(Detail::Source, out)?;
    for (rules, level) in
        [(args.allow, None), (args.warn, Some(Level::Warning)), (args.deny, Some(Level::Error))]
    {
        rules.into_iter().for_each(|rule| setup.config.lint.force(rule, Setting(level)));
    }
    let (format, options, config) = (setup.format, &setup.options, &setup.config);
    let mut report = setup.analyze(&args.inputs.paths);
    report.note_idle_facts(options);
    report.note_idle_budgets(options, &config.budget);
    report.notes.extend(config.lint.idle(&report, options));
    report.note_gaps_for_lints(options);
    let findings = lint::check(&report, options, &config.lint, &config.budget);
    let show = match (args.all, args.notes) {
        (true, _) => Show::All,
        (false, true) => Show::Notes,
        (false, false) => Show::Usual,
    };
    match format {
        Table => render::diagnostics::text(&findings, &report, show, out)?,
        Json => render::diagnostics::json(&findings, &report, out)?,
        _ => render::export::findings(format, &findings, &report, out)?,
    }
    let failing = if args.deny_warnings || config.lint.deny_warnings { Level::Warning } else { Level::Error };
    print_notes(format, report.all_notes());
    conclude(findings.iter().any(|finding| finding.level >= failing), &report.problems, out)
}
