//! The options that commands share.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ValueEnum};

use super::config::Config;
use super::ir::IrArgs;
use super::output::{Failure, Stdout};
use crate::analysis::{self, Detail, Filter, Inputs, Options, Report};
use crate::launch;
use crate::render::{self, Format};
use crate::symbol::NameGlob;
use crate::target::Target;
use crate::toolchain::{Tools, Wanted};
use crate::worker::{self, Workers};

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
    format: Format,
    /// Only kernels whose symbol or readable name matches (repeatable)
    #[arg(long, value_name = "GLOB")]
    kernel: Vec<NameGlob>,
    /// Only code for this processor or target ID (repeatable)
    #[arg(long, value_name = "GFX", value_delimiter = ',')]
    target: Vec<Target>,
    /// Settings file [default: the nearest scratchlint.toml in or above this folder]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    // These three are not settings: a file found in a checkout must not choose a program to run.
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
    ir: IrArgs,
    #[command(flatten, next_help_heading = "Options for launches")]
    launch: launch::Settings,
}

/// Narrows `--format` to the formats that a command has.
pub fn formats(formats: &'static [Format]) -> impl FnOnce(Arg) -> Arg {
    let names = PossibleValuesParser::new(formats.iter().filter_map(Format::to_possible_value));
    |option| option.value_parser(names.try_map(|name| Format::from_str(&name, true)))
}

/// What a command works with.
pub struct Setup {
    pub format: Format,
    pub options: Options,
    pub config: Config,
    pub tools: Tools,
    build: Option<PathBuf>,
    /// Whether the command line itself says how IR is compiled.
    describes_compiler: bool,
}

impl Shared {
    /// Lays the options over the configuration.
    pub fn prepare(self, detail: Detail, out: &mut Stdout) -> Result<Setup, Failure> {
        out.select(self.format);
        worker::Limits::from_environment().map_err(Failure::Usage)?;
        let config = Config::load(self.config.as_deref());
        if let Err(problem) = &config {
            render::export::refusal(self.format, problem, out)?;
        }
        let config = config?;
        let launch = self.launch.or(&config.launch);
        let describes_compiler = self.ir.describes_compiler();
        let ir = self.ir.over(&config.ir);
        let mut tools = Tools::new(Workers::default());
        if let Some(folder) = &self.toolchain {
            tools.use_toolchain(folder).map_err(Failure::Usage)?;
        }
        if let Some(program) = &self.llc {
            tools.use_llc(program, ir.llvm).map_err(Failure::Usage)?;
        }
        // A release that nothing here can compile for is one error, not one for each file.
        if ir.measure && self.build.is_none() {
            tools.select(Wanted { asked: ir.llvm, ..Wanted::default() }).map_err(Failure::Usage)?;
        }
        let filter = Filter { kernels: self.kernel, targets: self.target };
        let options = Options { ir, launch, facts: config.facts.clone(), filter, detail };
        Ok(Setup { format: self.format, options, config, tools, build: self.build, describes_compiler })
    }
}

impl Setup {
    pub fn inputs(&self, paths: &[PathBuf]) -> Inputs {
        Inputs { paths: paths.to_vec(), build: self.build.clone() }
    }

    pub fn analyze(&self, paths: &[PathBuf]) -> Report {
        let mut report = analysis::analyze(&self.inputs(paths), &self.options, &self.tools);
        if self.describes_compiler
            && !report.units.is_empty()
            && report.units.iter().all(|unit| unit.codegen.is_none())
        {
            report.notes.push(
                "the options for IR change nothing in compiled code; --target chooses among processors"
                    .into(),
            );
        }
        report
    }
}
