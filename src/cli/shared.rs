//! What the command line has for every command, beside the options that the library knows.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ValueEnum};
use serde::Serialize;

use super::printing::{Failure, Stdout, print_notes, print_problem};
use crate::analysis::{self, Inputs, Report};
use crate::commands::document::{self, document};
use crate::commands::lint::Finding;
use crate::commands::{Options, Outcome, Purpose, Setup, Status};
use crate::compilers::toolchain::Tools;
use crate::compilers::worker::{self, Workers};
use crate::output::export::html::{self, Job, Page};
use crate::output::table::Table;
use crate::output::{self, Format};
use crate::support::log;
use crate::support::problem::Problem;

#[derive(clap::Args)]
pub struct Paths {
    /// Sources, IR, code objects, or files and folders that hold them; - is standard input. With -p, also headers
    #[arg(required_unless_present = "build", value_name = "PATH")]
    pub paths: Vec<PathBuf>,
}

#[derive(clap::Args)]
pub struct PageArgs {
    /// With --format html, leave the text of source files out of the page
    #[arg(long, hide_short_help = true)]
    no_source: bool,
}

#[derive(clap::Args)]
pub struct Shared {
    /// Output format
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub format: Format,
    #[command(flatten)]
    options: Options,
    /// The compiler's arguments for a source file that is given without -p
    #[arg(last = true, value_name = "ARGS", help_heading = None)]
    arguments: Vec<String>,
}

/// Narrows `--format` to the formats that a command has.
pub fn formats(formats: &'static [Format]) -> impl FnOnce(Arg) -> Arg {
    let names = PossibleValuesParser::new(formats.iter().filter_map(Format::to_possible_value));
    |option| option.value_parser(names.try_map(|name| Format::from_str(&name, true)))
}

pub fn files(paths: Vec<PathBuf>) -> Inputs<'static> {
    Inputs { paths, shows_progress: true, ..Inputs::default() }
}

/// One command's run, from its options to its output.
pub struct Run {
    pub setup: Setup,
    pub inputs: Inputs<'static>,
    pub format: Format,
}

impl Shared {
    pub fn begin(mut self, paths: Vec<PathBuf>, out: &mut Stdout) -> Result<Run, Failure> {
        out.select(self.format);
        self.options.compiler_arg.append(&mut self.arguments);
        let inputs = self.options.inputs(files(paths));
        let mut setup = Setup::new(Tools::new(Workers::default()));
        setup.is_for_page = self.format == Format::Html;
        let prepared = worker::Limits::from_environment().and_then(|_| setup.prepare(self.options, &inputs));
        if let Err(problem) = &prepared {
            write_refusal(self.format, problem, out)?;
        }
        prepared?;
        Ok(Run { setup, inputs, format: self.format })
    }
}

impl Run {
    /// Writes the result and then its problems, and gives the exit status. `export` writes the formats that only some
    /// commands have.
    pub fn finish<T: Outcome + Serialize + Table>(
        &self,
        result: Result<T, Problem>,
        out: &mut Stdout,
        export: impl FnOnce(&T, &mut Stdout) -> io::Result<()>,
    ) -> Result<Status, Failure> {
        if let Err(problem) = &result {
            write_refusal(self.format, problem, out)?;
        }
        let result = result?;
        log::timed("writing", || match self.format {
            Format::Table => result.write_table(false, out),
            Format::Json => document::write(&result, out),
            _ => export(&result, out),
        })?;
        let flushed = out.flush();
        // Rows and graphs have no place for what qualifies them all.
        if matches!(self.format, Format::Csv | Format::Dot | Format::Gitlab | Format::Short | Format::Patch) {
            print_notes(result.notes());
        }
        result.problems().iter().for_each(print_problem);
        flushed?;
        Ok(result.status())
    }

    /// Without `findings`, the page has those that `lint` would give.
    pub fn page(
        &self,
        args: &PageArgs,
        job: Job<'_>,
        (report, options): (&Report, &analysis::Options),
        findings: Option<&[Finding]>,
        out: &mut Stdout,
    ) -> io::Result<()> {
        let findings = match findings {
            Some(findings) => findings,
            None => &self.setup.findings(report, options),
        };
        let mut unchecked = self.setup.gaps(report, Purpose::Lint);
        unchecked.retain(|gap| !report.problems.contains(gap));
        let inputs = self.inputs.names();
        html::write(
            &Page { job, inputs, report, options, findings, unchecked, shows_source: !args.no_source },
            out,
        )
    }
}

/// A document that holds only an error, in the formats whose readers expect one whatever happens.
fn write_refusal(format: Format, problem: &Problem, out: &mut Stdout) -> io::Result<()> {
    match format {
        Format::Json => document::write(document((), std::slice::from_ref(problem)), out),
        Format::Sarif | Format::Github | Format::Gitlab | Format::Markdown => {
            output::export::refusal(format, problem, out)
        }
        _ => Ok(()),
    }
}
