//! The options that all commands share.
//!
//! An option is declared once, as a field here or in a command's own options. The command line, `Analyzer::option`
//! and Python's keywords all go through that declaration. So does the settings file, where the struct is a section.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::error::ContextKind;
use merge::Merge;

use super::IrSettings;
use crate::analysis::Inputs;
use crate::compilers::sources::Compilation;
use crate::launch;
use crate::names::NameGlob;
use crate::support::problem::Problem;
use crate::target::Target;

/// In a merge, what is already set wins.
#[derive(Debug, Clone, Default, clap::Args, Merge)]
#[group(id = "shared")]
#[merge(strategy = merge::option::overwrite_none)]
pub struct Options {
    /// Only kernels whose symbol or readable name matches (repeatable)
    #[arg(long, value_name = "GLOB")]
    #[merge(strategy = merge::vec::prepend)]
    pub kernel: Vec<NameGlob>,
    /// Only code for this processor or target ID (repeatable)
    #[arg(long, value_name = "GFX", value_delimiter = ',')]
    #[merge(strategy = merge::vec::prepend)]
    pub target: Vec<Target>,
    /// Settings file [default: the nearest scratchlint.toml in the repository]
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    pub config: Option<PathBuf>,
    /// Log the settings file, each program that is run, and the time of each stage
    #[arg(short, long)]
    #[merge(strategy = merge::bool::overwrite_false)]
    pub verbose: bool,
    // These are not settings: a file found in a checkout must not choose a program to run, nor a file to print.
    /// Show source text from this folder too (repeatable) [default: the repository, or else this folder]
    #[arg(long, value_name = "DIR", hide_short_help = true)]
    #[merge(strategy = merge::vec::prepend)]
    pub source_root: Vec<PathBuf>,
    /// Check each kernel against its real launches: rocprofv3's CSV or database, or HIP's log (repeatable)
    #[arg(long, value_name = "FILE")]
    #[merge(strategy = merge::vec::prepend)]
    pub trace: Vec<PathBuf>,
    /// Compile the sources by their lines in BUILD's compile_commands.json; with no PATH, all device sources
    #[arg(short = 'p', long, value_name = "BUILD")]
    pub build: Option<PathBuf>,
    /// What compiles a source file that is given without -p [default: the toolchain's, or hipcc, amdclang++ or clang]
    #[arg(long, value_name = "PROGRAM", hide_short_help = true)]
    pub compiler: Option<PathBuf>,
    /// One argument for that compiler, as after -- (repeatable)
    #[arg(long, value_name = "ARG", allow_hyphen_values = true, hide_short_help = true)]
    #[merge(strategy = merge::vec::prepend)]
    pub compiler_arg: Vec<String>,
    /// The ROCm or LLVM install that reads its own bitcode and compiles [default: the usual places of ROCm]
    #[arg(long, value_name = "DIR", hide_short_help = true)]
    pub toolchain: Option<PathBuf>,
    /// Model this llc or clang, and use it wherever code is compiled
    #[arg(long, value_name = "PROGRAM", hide_short_help = true)]
    pub llc: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Options for IR (unset, they come from the module)")]
    #[merge(strategy = Merge::merge)]
    pub ir: IrSettings,
    #[command(flatten, next_help_heading = "Options for launches")]
    #[merge(strategy = Merge::merge)]
    pub launch: launch::Settings,
}

impl Options {
    /// The first side of a command, whose paths may be sources.
    pub fn inputs<'a>(&self, given: Inputs<'a>) -> Inputs<'a> {
        let compilation =
            Compilation { compiler: self.compiler.clone(), arguments: self.compiler_arg.clone() };
        Inputs { build: given.build.or_else(|| self.build.clone()), compilation, ..given }
    }
}

/// Reads options from words such as `--stack-limit=4KiB`. The place of an error is the option's name.
pub fn parse_options<T: clap::Args>(words: impl IntoIterator<Item = OsString>) -> Result<T, Problem> {
    let parser =
        T::augment_args(clap::Command::new("scratchlint").no_binary_name(true).disable_help_flag(true));
    let parsed = parser.try_get_matches_from(words).and_then(|matches| T::from_arg_matches(&matches));
    parsed.map_err(|error| {
        let usage = error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
        let name = usage.trim_start_matches('-').split([' ', '=', '[']).next().unwrap_or_default();
        let text = error.to_string();
        let first_line = text.lines().next().unwrap_or_default().trim_start_matches("error: ");
        Problem::setting(first_line).at(name)
    })
}
