//! The library's public surface. Everything here is kept compatible, so it holds little.

mod results;

use std::path::Path;

pub use results::{Analysis, Finding, Kernel};

use crate::analysis::{self, Detail, Inputs, Options, Report};
use crate::lint;
use crate::problem::Problem;
use crate::quantity::Bytes;
use crate::target::Compiler;
use crate::toolchain::Tools;
use crate::worker::Workers;

/// Analyses IR and compiled code under one set of assumptions.
///
/// What is not set comes from each module, as on the command line. `scratchlint.toml` is not read.
/// An analyzer keeps its workers between calls, so make one and reuse it.
///
/// ```
/// let analyzer = scratchlint::Analyzer::new().llvm(19).cpu("gfx942")?.stack_limit(4096);
///
/// let analysis = analyzer.analyze_paths(&["no/such/library.so"]);
/// assert!(!analysis.is_clean());
/// assert_eq!(analysis.problems[0].place, "no/such/library.so");
/// # Ok::<(), scratchlint::Problem>(())
/// ```
pub struct Analyzer {
    options: Options,
    tools: Tools,
}

impl Default for Analyzer {
    fn default() -> Self {
        Self {
            options: Options { detail: Detail::Source, ..Options::default() },
            tools: Tools::new(Workers::default()),
        }
    }
}

impl Analyzer {
    /// An analyzer that reads IR in `scratchlint-llvm` processes, where a crash of LLVM does no harm.
    ///
    /// That program is looked for in `SCRATCHLINT_WORKER`, beside the running one, then on `PATH`.
    pub fn new() -> Self {
        Self::default()
    }

    /// An analyzer that reads IR with the LLVM 22 in this process, for a JIT that has just made it.
    ///
    /// LLVM can crash on damaged bitcode, and no limit on time or memory applies.
    #[cfg(feature = "llvm")]
    pub fn in_process() -> Self {
        Self { tools: Tools::new(crate::llvm::InProcess), ..Self::default() }
    }

    /// The LLVM release to model.
    #[must_use]
    pub fn llvm(mut self, release: u32) -> Self {
        self.options.ir.llvm = Some(Compiler::upstream(release));
        self
    }

    /// The processor or target ID that IR is compiled for, such as `gfx90a:xnack-`.
    pub fn cpu(mut self, target: &str) -> Result<Self, Problem> {
        self.options.ir.cpu = Some(target.parse().map_err(|cause| Problem::new("cpu", cause))?);
        Ok(self)
    }

    /// The code object version that IR is compiled to.
    #[must_use]
    pub fn code_object_version(mut self, version: u32) -> Self {
        self.options.ir.cov = Some(version);
        self
    }

    /// The optimization level of code generation, as `llc -O`.
    #[must_use]
    pub fn opt_level(mut self, level: u8) -> Self {
        self.options.ir.opt_level = Some(level);
        self
    }

    /// The runtime that launches the kernels, as `--runtime` names it. The default is HIP.
    pub fn runtime(mut self, name: &str) -> Result<Self, Problem> {
        self.options.launch.runtime = Some(name.parse().map_err(|cause| Problem::new("runtime", cause))?);
        Ok(self)
    }

    /// The stack limit per lane that the program sets, as with `hipLimitStackSize`.
    #[must_use]
    pub fn stack_limit(mut self, bytes: u64) -> Self {
        self.options.launch.stack_limit = Some(Bytes(bytes));
        self
    }

    /// Analyses all device code in these files and folders.
    pub fn analyze_paths(&self, paths: &[impl AsRef<Path>]) -> Analysis {
        self.lint(analysis::analyze(&Inputs::files(paths), &self.options, &self.tools))
    }

    /// Analyses what would be in one such file, such as IR, a code object or a bundle.
    ///
    /// `name` stands for it in results.
    pub fn analyze_bytes(&self, name: &str, bytes: &[u8]) -> Analysis {
        self.lint(analysis::analyze_bytes(name, bytes, &self.options, &self.tools))
    }

    fn lint(&self, mut report: Report) -> Analysis {
        report.note_gaps_for_lints(&self.options);
        Analysis::new(&report, lint::check(&report, &self.options, &lint::Settings::default(), &[]))
    }
}
