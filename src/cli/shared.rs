//! The options that commands share.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ValueEnum};

use super::printing::{Failure, Stdout};
use crate::analysis::{Filter, Inputs};
use crate::commands::{Config, IrSettings, Setup, Stop};
use crate::compilers::toolchain::Tools;
use crate::compilers::worker::{self, Workers};
use crate::document;
use crate::launch;
use crate::names::NameGlob;
use crate::output::{self, Format};
use crate::support::problem::Problem;
use crate::target::Target;

#[derive(clap::Args)]
pub struct Paths {
    /// IR, code objects, or files and folders that hold them; - is standard input. With -p, source files
    #[arg(required_unless_present = "build", value_name = "PATH")]
    pub paths: Vec<PathBuf>,
}

#[derive(clap::Args)]
pub struct Shared {
    /// Output format
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub format: Format,
    /// Only kernels whose symbol or readable name matches (repeatable)
    #[arg(long, value_name = "GLOB")]
    kernel: Vec<NameGlob>,
    /// Only code for this processor or target ID (repeatable)
    #[arg(long, value_name = "GFX", value_delimiter = ',')]
    target: Vec<Target>,
    /// Settings file [default: the nearest scratchlint.toml in or above this folder]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    // These are not settings: a file found in a checkout must not choose a program to run, nor a file to print.
    /// Show source text from this folder too (repeatable) [default: the repository, or else this folder]
    #[arg(long, value_name = "DIR")]
    source_root: Vec<PathBuf>,
    /// Compile the sources to IR by their lines in BUILD's compile_commands.json; with no PATH, all device sources
    #[arg(short = 'p', long = "build", value_name = "BUILD")]
    build: Option<PathBuf>,
    /// The ROCm or LLVM install that reads its own bitcode and compiles [default: the usual places of ROCm]
    #[arg(long, value_name = "DIR")]
    toolchain: Option<PathBuf>,
    /// Model this llc or clang, and use it wherever code is compiled
    #[arg(long, value_name = "PROGRAM")]
    llc: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Options for IR (unset, they come from the module)")]
    ir: IrSettings,
    #[command(flatten, next_help_heading = "Options for launches")]
    launch: launch::Settings,
}

/// Narrows `--format` to the formats that a command has.
pub fn formats(formats: &'static [Format]) -> impl FnOnce(Arg) -> Arg {
    let names = PossibleValuesParser::new(formats.iter().filter_map(Format::to_possible_value));
    |option| option.value_parser(names.try_map(|name| Format::from_str(&name, true)))
}

pub fn files(paths: Vec<PathBuf>) -> Inputs<'static> {
    Inputs { paths, shows_progress: true, ..Inputs::default() }
}

impl Shared {
    /// The same as [`files`], but with `-p` they are sources.
    pub fn inputs(&self, paths: Vec<PathBuf>) -> Inputs<'static> {
        Inputs { build: self.build.clone(), ..files(paths) }
    }

    pub fn prepare(self, out: &mut Stdout) -> Result<Setup, Failure> {
        out.select(self.format);
        worker::Limits::from_environment().map_err(Stop::Input)?;
        let config = match Config::load(self.config.as_deref()) {
            Ok(config) => config,
            Err(problem) => {
                write_refusal(self.format, &problem, out)?;
                return Err(Stop::Input(problem).into());
            }
        };
        let filter = Filter { kernels: self.kernel, targets: self.target };
        let (tools, is_for_page) = (Tools::new(Workers::default()), self.format == Format::Html);
        let mut setup = Setup {
            ir: self.ir,
            launch: self.launch,
            filter,
            source_roots: self.source_root,
            config,
            tools,
            is_for_page,
        };
        if let Some(folder) = &self.toolchain {
            setup.tools.use_toolchain(folder).map_err(Stop::Input)?;
        }
        if let Some(program) = &self.llc {
            let asked = setup.asked_release();
            setup.tools.use_llc(program, asked).map_err(Stop::Input)?;
        }
        Ok(setup)
    }
}

/// A document that holds only an error, in the formats whose readers expect one whatever happens.
fn write_refusal(format: Format, problem: &Problem, out: &mut Stdout) -> std::io::Result<()> {
    match format {
        Format::Json => document::write(document::refusal(problem), out),
        Format::Sarif | Format::Github | Format::Gitlab | Format::Markdown => {
            output::export::refusal(format, problem, out)
        }
        _ => Ok(()),
    }
}
