//! The user's own compilers: finding them, telling which release they are, and running them.
//!
//! Only the command line or a compile command names one. A settings file in a checkout never does.

mod drivers;
mod generate;
mod install;
mod search;
mod select;
mod translate;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

pub use install::Toolchain;
use rustc_hash::FxHashMap;
pub use select::{Backend, Wanted, how_to_get};

use crate::compilers::worker::{Interrupt, Invocation, Llvm};
use crate::support::log;
use crate::support::problem::Problem;
use crate::target::Compiler;

type Found = Result<Arc<Toolchain>, Problem>;

/// Everything that can read or compile IR: the built-in LLVM, and the toolchains on this machine.
pub struct Tools {
    built_in: Box<dyn Llvm>,
    interrupt: Interrupt,
    /// From `--llc`.
    llc: Option<Arc<Toolchain>>,
    /// From `--toolchain`.
    named: Option<Arc<Toolchain>>,
    /// Those in the usual places of ROCm, looked for when one is first needed.
    usual: OnceLock<Vec<Found>>,
    /// The compilers of compile commands and those found on `PATH`, by path.
    of_programs: Mutex<FxHashMap<PathBuf, Found>>,
}

impl Tools {
    pub fn new(built_in: impl Llvm + 'static) -> Self {
        Self::around(Box::new(built_in))
    }

    /// Tools that know no toolchain yet, and share the built-in LLVM's workers with these.
    pub fn sharing_workers(&self) -> Self {
        Self::around(self.built_in.share(Interrupt::default()))
    }

    fn around(built_in: Box<dyn Llvm>) -> Self {
        Self {
            built_in,
            interrupt: Interrupt::default(),
            llc: None,
            named: None,
            usual: OnceLock::new(),
            of_programs: Mutex::default(),
        }
    }

    pub fn llvm(&self) -> &dyn Llvm {
        &*self.built_in
    }

    pub fn stop_on(&mut self, interrupt: Interrupt) {
        self.built_in = self.built_in.share(interrupt.clone());
        self.interrupt = interrupt;
    }

    pub fn interrupt(&self) -> &Interrupt {
        &self.interrupt
    }

    /// Takes the install in `folder` in place of the usual places. It is tried now, so that a bad one fails once.
    pub fn use_toolchain(&mut self, folder: &Path) -> Result<(), Problem> {
        self.named = Some(Toolchain::in_folder(folder, self.llvm())?.into());
        Ok(())
    }

    /// Takes an `llc` or a clang for all compiling. `asked` is the release to assume if it names none.
    pub fn use_llc(&mut self, program: &Path, asked: Option<Compiler>) -> Result<(), Problem> {
        self.llc = Some(Toolchain::of_program(program, asked, self.llvm())?.into());
        Ok(())
    }

    /// The compiler that `--llc` names.
    pub fn llc(&self) -> Option<Compiler> {
        self.llc.as_ref().map(|toolchain| toolchain.compiler)
    }

    /// The compiler that `--toolchain` names.
    pub fn named(&self) -> Option<Compiler> {
        self.named.as_ref().map(|toolchain| toolchain.compiler)
    }

    /// The toolchain that compiles with `program`.
    pub fn of_program(&self, program: &Path) -> Found {
        let mut known = self.of_programs.lock().unwrap_or_else(PoisonError::into_inner);
        let found = known.entry(program.to_owned());
        found.or_insert_with(|| Ok(Toolchain::of_program(program, None, self.llvm())?.into())).clone()
    }

    /// The first toolchain in the usual places that `suits`. If none does, one that is broken is an error.
    fn usual_one(&self, suits: impl Fn(Compiler) -> bool) -> Result<Option<Arc<Toolchain>>, Problem> {
        let identify = |folder: PathBuf| Ok(Toolchain::in_folder(&folder, self.llvm())?.into());
        let found = self.usual.get_or_init(|| search::usual_folders().into_iter().map(identify).collect());
        match found.iter().flatten().find(|toolchain| suits(toolchain.compiler)) {
            Some(toolchain) => Ok(Some(toolchain.clone())),
            None => found.iter().find_map(|found| found.clone().err()).map_or(Ok(None), Err),
        }
    }
}

/// Runs a program that must succeed. Gives its standard output and its standard error.
pub fn run(invocation: Invocation<'_>, llvm: &dyn Llvm) -> Result<(Vec<u8>, String), Problem> {
    const ERRORS_SHOWN: usize = 3;
    let program = invocation.program.display().to_string();
    tracing::info!("running {}", invocation.command_line());
    let output = log::timed(&program, || llvm.invoke(invocation))?;
    let Some(ending) = output.failure else { return Ok((output.stdout, output.stderr)) };
    let lines = || output.stderr.lines().map(str::trim).filter(|line| !line.is_empty());
    let mut said: Vec<&str> = lines().filter(|line| is_error(line)).take(ERRORS_SHOWN).collect();
    if said.is_empty() {
        said.extend(lines().next().into_iter().chain([ending.as_str()]));
    }
    Err(Problem::tool(format!("{program} failed: {}", said.join("; "))))
}

fn is_error(line: &str) -> bool {
    line.to_lowercase().contains("error:")
}
