//! The assumptions under which the library works.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::commands::{Config, Measuring, OptLevel, Release, Setup, Version};
use crate::compilers::toolchain::Tools;
use crate::compilers::worker::{Interrupt, Workers};
use crate::support::problem::{Problem, ProblemKind};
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

pub(super) fn parse<T: FromStr<Err: ToString>>(setting: &str, text: &str) -> Result<T, Problem> {
    text.parse().map_err(|cause| ProblemKind::Setting.at(setting, cause))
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

    /// Takes the settings, facts and budgets of a `scratchlint.toml`. What is set on the analyzer wins over it.
    pub fn config(mut self, file: impl AsRef<Path>) -> Result<Self, Problem> {
        self.setup.config = Config::load(Some(file.as_ref()))?;
        Ok(self)
    }

    /// The same for the nearest `scratchlint.toml` in or above the current folder, if there is one.
    pub fn nearest_config(mut self) -> Result<Self, Problem> {
        self.setup.config = Config::load(None)?;
        Ok(self)
    }

    /// The LLVM release to model.
    #[must_use]
    pub fn llvm(mut self, release: u32) -> Self {
        self.setup.ir.llvm = Some(Release(Compiler::upstream(release)));
        self
    }

    /// The release to model, as `--llvm` names it: `19`, or `rocm-6.4` for AMD's fork.
    pub fn release(mut self, name: &str) -> Result<Self, Problem> {
        self.setup.ir.llvm = Some(parse("release", name)?);
        Ok(self)
    }

    /// The processor or target ID that IR is compiled for, such as `gfx90a:xnack-`.
    pub fn cpu(mut self, target: &str) -> Result<Self, Problem> {
        self.setup.ir.cpu = Some(parse("cpu", target)?);
        Ok(self)
    }

    /// The code object version that IR is compiled to.
    #[must_use]
    pub fn code_object_version(mut self, version: u32) -> Self {
        self.setup.ir.cov = Some(Version(version));
        self
    }

    /// The optimization level of code generation, as `llc -O`.
    #[must_use]
    pub fn opt_level(mut self, level: u8) -> Self {
        self.setup.ir.opt_level = Some(OptLevel(level));
        self
    }

    /// The lanes per wave that IR is compiled for, 32 or 64.
    #[must_use]
    pub fn wave_size(mut self, lanes: u32) -> Self {
        self.setup.ir.wave_size = Some(lanes);
        self
    }

    /// The stack that the compiler assumes for an unknown callee.
    #[must_use]
    pub fn assume_external_call_stack_size(mut self, bytes: u64) -> Self {
        self.setup.ir.assume_external_call_stack_size = Some(Bytes(bytes));
        self
    }

    /// The stack that the compiler assumes for dynamic allocas.
    #[must_use]
    pub fn assume_dynamic_stack_object_size(mut self, bytes: u64) -> Self {
        self.setup.ir.assume_dynamic_stack_object_size = Some(Bytes(bytes));
        self
    }

    /// Whether registers are saved for a debugger, as AMD's fork does under `-g`.
    #[must_use]
    pub fn spill_cfi_saved_regs(mut self, is_on: bool) -> Self {
        self.setup.ir.spill_cfi_saved_regs = Some(is_on);
        self
    }

    /// Whether frames, registers and spills are taken from a real back end, which is slower.
    #[must_use]
    pub fn measure(mut self, is_on: bool) -> Self {
        self.setup.ir.measure = Some(Measuring(if is_on { Measure::All } else { Measure::Nothing }));
        self
    }

    /// The same for only the kernels that may spill, or whose range is wide.
    #[must_use]
    pub fn measure_risky(mut self) -> Self {
        self.setup.ir.measure = Some(Measuring(Measure::Risky));
        self
    }

    /// Whether the modules of each target are linked first, as `-fgpu-rdc` does.
    #[must_use]
    pub fn link(mut self, is_on: bool) -> Self {
        self.setup.ir.link = Some(is_on);
        self
    }

    /// The ROCm or LLVM install that reads its own bitcode and compiles, in place of the usual places of ROCm.
    pub fn toolchain(mut self, folder: impl AsRef<Path>) -> Result<Self, Problem> {
        self.setup
            .tools
            .use_toolchain(folder.as_ref())
            .map_err(|cause| ProblemKind::Tool.at("toolchain", cause))?;
        Ok(self)
    }

    /// Models this `llc` or clang, and uses it wherever code is compiled.
    ///
    /// For one that does not tell its release, set that first.
    pub fn llc(mut self, program: impl AsRef<Path>) -> Result<Self, Problem> {
        let asked = self.setup.asked_release();
        self.setup
            .tools
            .use_llc(program.as_ref(), asked)
            .map_err(|cause| ProblemKind::Tool.at("llc", cause))?;
        Ok(self)
    }

    /// The runtime that launches the kernels, as `--runtime` names it. The default is HIP.
    pub fn runtime(mut self, name: &str) -> Result<Self, Problem> {
        self.setup.launch.runtime = Some(parse("runtime", name)?);
        Ok(self)
    }

    /// The GPU, such as `MI300X`, for the scratch that the whole device sets aside.
    pub fn device(mut self, name: &str) -> Result<Self, Problem> {
        self.setup.launch.device = Some(parse("device", name)?);
        Ok(self)
    }

    /// The stack limit per lane that the program sets, as with `hipLimitStackSize`.
    #[must_use]
    pub fn stack_limit(mut self, bytes: u64) -> Self {
        self.setup.launch.stack_limit = Some(Bytes(bytes));
        self
    }

    /// The threads per block that kernels are launched with.
    pub fn block_size(mut self, threads: u32) -> Result<Self, Problem> {
        self.setup.launch.block_size = Some(parse("block_size", &threads.to_string())?);
        Ok(self)
    }

    /// The LDS that a launch adds to the kernel's own.
    #[must_use]
    pub fn dynamic_lds(mut self, bytes: u64) -> Self {
        self.setup.launch.dynamic_lds = Some(Bytes(bytes));
        self
    }

    /// Keeps only kernels whose symbol or readable name matches this glob, or another that was given.
    pub fn kernel(mut self, glob: &str) -> Result<Self, Problem> {
        self.setup.filter.kernels.push(parse("kernel", glob)?);
        Ok(self)
    }

    /// Keeps only code for this processor or target ID, or another that was given.
    pub fn target(mut self, target: &str) -> Result<Self, Problem> {
        self.setup.filter.targets.push(parse("target", target)?);
        Ok(self)
    }

    /// Whether long work draws a bar on standard error, if that is a terminal. The default is not to.
    #[must_use]
    pub fn progress(mut self, is_on: bool) -> Self {
        self.shows_progress = is_on;
        self
    }
}
