//! The assumptions under which the library works.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::call;
use crate::analysis::Inputs;
use crate::commands::{Config, Measuring, OptLevel, Options, Release, Setup, Version, parse_options};
use crate::compilers::toolchain::Tools;
use crate::compilers::worker::{Interrupt, Workers};
use crate::support::problem::Problem;
use crate::support::quantity::Bytes;
use crate::target::Compiler;
use crate::target::Measure;

/// Analyses IR and compiled code under one set of assumptions.
///
/// What is not set comes from each module, as on the command line. `scratchlint.toml` is read only
/// if [`config`](Self::config) asks for it.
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
    pub(super) setup: Setup,
    pub(super) shows_progress: bool,
}

impl Default for Analyzer {
    fn default() -> Self {
        Self::with_tools(Tools::new(Workers::default()))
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
        Self::with_tools(Tools::new(crate::compilers::worker::InProcess))
    }

    /// An analyzer whose workers are this `scratchlint-llvm`, for a program that ships its own.
    pub fn with_worker(program: impl Into<PathBuf>) -> Self {
        Self::with_tools(Tools::new(Workers::of_program(program.into())))
    }

    /// An analyzer with nothing set, which shares this one's workers and so need not start any.
    pub fn sharing_workers(&self) -> Self {
        Self::with_tools(self.setup.tools.sharing_workers())
    }

    /// Ends work early once `flag` is set. What was left undone is among the result's problems.
    #[must_use]
    pub fn stop_on(mut self, flag: Arc<AtomicBool>) -> Self {
        self.setup.tools.stop_on(Interrupt(flag));
        self
    }

    fn with_tools(tools: Tools) -> Self {
        Self { setup: Setup::new(tools), shows_progress: false }
    }

    /// Sets any option that all commands share, as the command line spells it: `stack-limit` to `4KiB`, `llvm` to
    /// `rocm-6.4`, `measure` to `risky`. The setters below are short forms of this.
    pub fn option(mut self, name: &str, value: impl AsRef<OsStr>) -> Result<Self, Problem> {
        let words = call::words::<Options>(name, &call::Value::Words(vec![value.as_ref().into()]));
        self.setup.add(parse_options(words.map_err(|misuse| Problem::setting(misuse).at(name))?)?)?;
        Ok(self)
    }

    /// Takes the settings, facts and budgets of a `scratchlint.toml`. What is set on the analyzer wins over it.
    pub fn config(self, file: impl AsRef<Path>) -> Result<Self, Problem> {
        self.option("config", file.as_ref())
    }

    /// Takes the nearest `scratchlint.toml` in or above the current folder, within its repository, if there is one.
    pub fn nearest_config(mut self) -> Result<Self, Problem> {
        self.setup.config = Config::nearest(&Inputs::default())?;
        Ok(self)
    }

    /// The LLVM release to model.
    #[must_use]
    pub fn llvm(mut self, release: u32) -> Self {
        self.setup.given.ir.llvm = Some(Release(Compiler::upstream(release)));
        self
    }

    /// The processor or target ID that IR is compiled for, such as `gfx90a:xnack-`.
    pub fn cpu(self, target: &str) -> Result<Self, Problem> {
        self.option("cpu", target)
    }

    /// The code object version that IR is compiled to.
    #[must_use]
    pub fn code_object_version(mut self, version: u32) -> Self {
        self.setup.given.ir.cov = Some(Version(version));
        self
    }

    /// The optimization level of code generation, as `llc -O`.
    #[must_use]
    pub fn opt_level(mut self, level: u8) -> Self {
        self.setup.given.ir.opt_level = Some(OptLevel(level));
        self
    }

    /// The lanes per wave that IR is compiled for, 32 or 64.
    #[must_use]
    pub fn wave_size(mut self, lanes: u32) -> Self {
        self.setup.given.ir.wave_size = Some(lanes);
        self
    }

    /// The stack that the compiler assumes for an unknown callee.
    #[must_use]
    pub fn assume_external_call_stack_size(mut self, bytes: u64) -> Self {
        self.setup.given.ir.assume_external_call_stack_size = Some(Bytes(bytes));
        self
    }

    /// The stack that the compiler assumes for dynamic allocas.
    #[must_use]
    pub fn assume_dynamic_stack_object_size(mut self, bytes: u64) -> Self {
        self.setup.given.ir.assume_dynamic_stack_object_size = Some(Bytes(bytes));
        self
    }

    /// Whether registers are saved for a debugger, as AMD's fork does under `-g`.
    #[must_use]
    pub fn spill_cfi_saved_regs(mut self, is_on: bool) -> Self {
        self.setup.given.ir.spill_cfi_saved_regs = Some(is_on);
        self
    }

    /// Whether frames, registers and spills are taken from a real back end, which is slower.
    #[must_use]
    pub fn measure(mut self, is_on: bool) -> Self {
        self.setup.given.ir.measure = Some(Measuring(if is_on { Measure::All } else { Measure::Nothing }));
        self
    }

    /// Whether the modules of each target are linked first, as `-fgpu-rdc` does.
    #[must_use]
    pub fn link(mut self, is_on: bool) -> Self {
        self.setup.given.ir.link = Some(is_on);
        self
    }

    /// The ROCm or LLVM install that reads its own bitcode and compiles, in place of the usual places of ROCm.
    pub fn toolchain(self, folder: impl AsRef<Path>) -> Result<Self, Problem> {
        self.option("toolchain", folder.as_ref())
    }

    /// Models this `llc` or clang, and uses it wherever code is compiled.
    ///
    /// For one that does not tell its release, set that first.
    pub fn llc(self, program: impl AsRef<Path>) -> Result<Self, Problem> {
        self.option("llc", program.as_ref())
    }

    /// The runtime that launches the kernels, as `--runtime` names it. The default is HIP.
    pub fn runtime(self, name: &str) -> Result<Self, Problem> {
        self.option("runtime", name)
    }

    /// The GPU, such as `MI300X`, for the scratch that the whole device sets aside.
    pub fn device(self, name: &str) -> Result<Self, Problem> {
        self.option("device", name)
    }

    /// The stack limit per lane that the program sets, as with `hipLimitStackSize`.
    #[must_use]
    pub fn stack_limit(mut self, bytes: u64) -> Self {
        self.setup.given.launch.stack_limit = Some(Bytes(bytes));
        self
    }

    /// The threads per block that kernels are launched with.
    pub fn block_size(self, threads: u32) -> Result<Self, Problem> {
        self.option("block-size", threads.to_string())
    }

    /// The LDS that a launch adds to the kernel's own.
    #[must_use]
    pub fn dynamic_lds(mut self, bytes: u64) -> Self {
        self.setup.given.launch.dynamic_lds = Some(Bytes(bytes));
        self
    }

    /// Keeps only kernels whose symbol or readable name matches this glob, or another that was given.
    pub fn kernel(self, glob: &str) -> Result<Self, Problem> {
        self.option("kernel", glob)
    }

    /// Keeps only code for this processor or target ID, or another that was given.
    pub fn target(self, target: &str) -> Result<Self, Problem> {
        self.option("target", target)
    }

    /// Whether long work draws a bar on standard error, if that is a terminal. The default is not to.
    #[must_use]
    pub fn progress(mut self, is_on: bool) -> Self {
        self.shows_progress = is_on;
        self
    }
}
