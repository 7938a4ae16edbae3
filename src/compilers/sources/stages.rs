//! Runs a device job in stages, each of which writes to standard output and nowhere else.
//!
//! The job stops once at IR, for the model to explain, and goes on from there with the same options, as under
//! `-save-temps`. Line tables are the only addition: full debug information changes register allocation.

use super::arguments::{value_of, words};
use super::job::{ACTIONS, DeviceJob, FrontEnd, HOST_IR};
use crate::compilers::folder::TemporaryFolder;
use crate::compilers::toolchain;
use crate::compilers::worker::{Invocation, Llvm};
use crate::ir::llvm::{Compiled, Form, REMARK_PASS};
use crate::support::problem::Problem;

/// Options that write a file, or need one that does: with a value after them, alone, and by how they begin.
const WRITING_WITH_VALUE: [&str; 19] = [
    "-o",
    "-dependency-file",
    "-MT",
    "-dependency-dot",
    "-module-dependency-dir",
    "-module-dir",
    "-header-include-file",
    "-serialize-diagnostic-file",
    "-diagnostic-log-file",
    "-opt-record-file",
    "-opt-record-format",
    "-opt-record-passes",
    "-split-dwarf-file",
    "-split-dwarf-output",
    "-stack-usage-file",
    "-coverage-notes-file",
    "-coverage-data-file",
    "-index-store-path",
    HOST_IR,
];
const WRITING_ALONE: [&str; 7] = [
    "-sys-header-deps",
    "-module-file-deps",
    "-MP",
    "-MG",
    "-ftest-coverage",
    "-fcolor-diagnostics",
    "-fno-verbose-asm",
];
const WRITING_PREFIXES: [&str; 6] = [
    "-ftime-trace",
    "-stats-file=",
    "-fthin-link-bitcode=",
    "-fmodule-output=",
    "-coverage-notes-file=",
    "-coverage-data-file=",
];

/// The device libraries, which IR has linked in already.
const LIBRARY_OPTIONS: [&str; 2] = ["-mlink-builtin-bitcode", "-mlink-bitcode-file"];

/// These let the back end fuse any multiplication and addition. Clang ignores them when its input is IR.
const FUSING_OPTIONS: [&str; 5] = [
    "-ffp-contract=fast",
    "-ffast-math",
    "-funsafe-math-optimizations",
    "-cl-fast-relaxed-math",
    "-cl-unsafe-math-optimizations",
];

const DEBUG_KIND: &str = "-debug-info-kind=";

impl DeviceJob {
    pub fn preprocess(&self, llvm: &dyn Llvm) -> Result<Vec<u8>, Problem> {
        Ok(self.run_on_source(&self.front_end, words(["-E"]), None, llvm)?.0)
    }

    /// Bitcode as the back end would get it.
    pub fn to_ir(&self, llvm: &dyn Llvm) -> Result<Vec<u8>, Problem> {
        Ok(self.compile_source(self.front_end.bitcode_action(), llvm)?.0)
    }

    /// This job with the names of variables in its debug information.
    pub fn with_variables(&self) -> Self {
        let kind = if self.front_end.is_fortran() { "standalone" } else { "limited" };
        let mut options = vec![format!("{DEBUG_KIND}{kind}")];
        options.extend(self.dwarf_version());
        self.with(&options)
    }

    pub fn has_variables(&self) -> bool {
        self.debug_kind().is_some_and(|kind| !kind.starts_with("line-"))
    }

    /// Whether only a compile that starts from the source gives the build's code.
    pub fn needs_source_for_code(&self) -> bool {
        FUSING_OPTIONS.iter().any(|option| self.front_end.has(option))
    }

    pub fn source_to_code(&self, form: Form, llvm: &dyn Llvm) -> Result<Compiled, Problem> {
        let (object, remarks) = self.compile_source(code_action(form), llvm)?;
        Ok(Compiled { object, remarks })
    }

    /// Generates code for `module`, which is text or bitcode, with the job's own options and then `llvm_options`.
    pub fn ir_to_code(
        &self,
        module: &[u8],
        form: Form,
        llvm_options: &[String],
        llvm: &dyn Llvm,
    ) -> Result<Compiled, Problem> {
        let mut arguments = without(&self.front_end.quiet_options(), &LIBRARY_OPTIONS);
        arguments.extend(self.line_tables());
        arguments.extend(code_action(form));
        // OpenCL's default level goes with its language.
        arguments.push(format!("-O{}", self.opt_level()));
        arguments.extend(llvm_options.iter().flat_map(|option| words(["-mllvm", option])));
        arguments.extend(words(["-disable-llvm-passes", "-Wno-override-module", "-o", "-", "-x", "ir", "-"]));
        let (object, remarks) = self.run(arguments, module, llvm)?;
        Ok(Compiled { object, remarks })
    }

    fn debug_kind(&self) -> Option<&str> {
        self.front_end.options.iter().rev().find_map(|word| word.strip_prefix(DEBUG_KIND))
    }

    /// Version 5 has each file's checksum.
    fn dwarf_version(&self) -> Option<String> {
        let is_chosen = self.front_end.options.iter().any(|word| word.starts_with("-dwarf-version="));
        if is_chosen || self.front_end.is_fortran() { None } else { Some("-dwarf-version=5".into()) }
    }

    fn line_tables(&self) -> Vec<String> {
        if self.debug_kind().is_some() {
            return Vec::new();
        }
        [format!("{DEBUG_KIND}line-tables-only")].into_iter().chain(self.dwarf_version()).collect()
    }

    fn compile_source(&self, mut action: Vec<String>, llvm: &dyn Llvm) -> Result<(Vec<u8>, String), Problem> {
        action.extend(self.line_tables());
        let Some(host) = &self.host else { return self.run_on_source(&self.front_end, action, None, llvm) };
        let scratch = TemporaryFolder::new()?;
        let (host_ir, _) = self.run_on_source(host, host.bitcode_action(), Some(&scratch), llvm)?;
        action.extend([HOST_IR.into(), scratch.write("host.bc", &host_ir)?]);
        self.run_on_source(&self.front_end, action, Some(&scratch), llvm)
    }

    fn run_on_source(
        &self,
        front_end: &FrontEnd,
        action: Vec<String>,
        scratch: Option<&TemporaryFolder>,
        llvm: &dyn Llvm,
    ) -> Result<(Vec<u8>, String), Problem> {
        let mut arguments = [front_end.quiet_options(), action].concat();
        // Flang writes a file for each module, and looks for the build's others in the same place.
        if let Some(scratch) = scratch
            && front_end.is_fortran()
        {
            let built = value_of(&front_end.options, "-module-dir").unwrap_or(".");
            arguments.extend(words(["-module-dir", &scratch.file(""), "-I", built]));
        }
        arguments.extend(words(["-o", "-", "-x", &front_end.language, &front_end.source]));
        self.run(arguments, &[], llvm)
    }

    fn run(
        &self,
        arguments: Vec<String>,
        input: &[u8],
        llvm: &dyn Llvm,
    ) -> Result<(Vec<u8>, String), Problem> {
        let invocation = Invocation::new(&self.program, arguments, input);
        toolchain::run(Invocation { folder: Some(self.folder.clone()), ..invocation }, llvm)
    }
}

impl FrontEnd {
    /// Its options, without its action and without all that would write a file.
    fn quiet_options(&self) -> Vec<String> {
        let mut kept = Vec::new();
        let mut options = self.options.iter();
        while let Some(word) = options.next() {
            let name = word.as_str();
            if WRITING_WITH_VALUE.contains(&name) {
                options.next();
            } else if name == "-mllvm" {
                kept.extend([word].into_iter().chain(options.next()).cloned());
            } else if !ACTIONS.contains(&name)
                && !WRITING_ALONE.contains(&name)
                && !WRITING_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
            {
                kept.push(word.clone());
            }
        }
        kept
    }

    fn bitcode_action(&self) -> Vec<String> {
        // The order of a value's uses can decide a tie in the back end.
        if self.is_fortran() {
            words(["-emit-llvm-bc"])
        } else {
            words(["-emit-llvm-bc", "-emit-llvm-uselists"])
        }
    }
}

fn code_action(form: Form) -> Vec<String> {
    match form {
        Form::Object => words(["-emit-obj"]),
        Form::Assembly => words(["-S", &format!("-Rpass-analysis={REMARK_PASS}")]),
    }
}

/// Leaves out each of `options` with the word after it.
fn without(arguments: &[String], options: &[&str]) -> Vec<String> {
    let mut kept = Vec::new();
    let mut arguments = arguments.iter();
    while let Some(word) = arguments.next() {
        if options.contains(&word.as_str()) {
            arguments.next();
        } else {
            kept.push(word.clone());
        }
    }
    kept
}
