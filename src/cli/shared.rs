//! The options that commands share.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ValueEnum};

use super::config::Config;
use super::ir::IrArgs;
use super::output::{Failure, Stdout};
use crate::analysis::{self, Detail, Filter, Options, Report};
use crate::launch;
use crate::render::{self, Format};
use crate::symbol::NameGlob;
use crate::target::{IrOptions, Target};
use crate::worker::{self, Workers};

#[derive(clap::Args)]
pub struct Inputs {
    /// IR, code objects, or files and folders that hold them; - is standard input
    #[arg(required = true, value_name = "PATH")]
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
    pub workers: Workers,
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
        let (config, workers) = (config?, Workers::default());
        let launch = self.launch.or(&config.launch);
        let fallback_cpu = launch.device.map(|device| Target::new(device.processor()));
        let describes_compiler = self.ir.describes_compiler();
        let mut ir = IrOptions { fallback_cpu, ..self.ir.over(&config.ir) };
        if ir.measure || ir.llc.is_some() {
            analysis::follow_compiler(&mut ir, &workers).map_err(Failure::Usage)?;
        }
        let filter = Filter { kernels: self.kernel, targets: self.target };
        let options = Options { ir, launch, facts: config.facts.clone(), filter, detail };
        Ok(Setup { format: self.format, options, config, workers, describes_compiler })
    }
}

impl Setup {
    pub fn analyze(&self, paths: &[PathBuf]) -> Report {
        let mut report = analysis::analyze(paths, &self.options, &self.workers);
        if self.describes_compiler
            && !report.units.is_empty()
            && report.units.iter().all(|unit| unit.toolchain.is_none())
        {
            report.notes.push(
                "the options for IR change nothing in compiled code; --target chooses among processors"
                    .into(),
            );
        }
        report
    }
}
