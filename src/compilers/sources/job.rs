//! One `clang -cc1` job for an AMD GPU, changed to write IR with debug information and nothing else.

use std::path::{Path, PathBuf};

use crate::compilers::toolchain;
use crate::compilers::worker::{Invocation, Llvm};
use crate::target::{
    ASSUMED_ALLOCA_OPTION, ASSUMED_CALL_OPTION, CFI_OPTION, CommandOptions, Target, feature_in,
};

const ACTIONS: [&str; 4] = ["-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc"];

/// OpenMP's device job reads the host's IR, to learn which regions there are.
const HOST_IR: &str = "-fopenmp-host-ir-file-path";

/// Options that write a file, or need one that does: with a value after them, alone, and by how they begin.
const WRITING_WITH_VALUE: [&str; 17] = [
    "-o",
    "-dependency-file",
    "-MT",
    "-dependency-dot",
    "-module-dependency-dir",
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
];
const WRITING_ALONE: [&str; 6] =
    ["-sys-header-deps", "-module-file-deps", "-MP", "-MG", "-ftest-coverage", "-fcolor-diagnostics"];
const WRITING_PREFIXES: [&str; 6] = [
    "-ftime-trace",
    "-stats-file=",
    "-fthin-link-bitcode=",
    "-fmodule-output=",
    "-coverage-notes-file=",
    "-coverage-data-file=",
];

/// How the `-mllvm` options begin that have done their work once there is IR, or that the IR records.
const SPENT_LLVM_OPTIONS: [&str; 12] = [
    "amdgpu-internalize-symbols",
    "amdgpu-early-inline-all",
    "amdgpu-function-calls",
    "amdhsa-code-object-version",
    "treat-scalable-fixed-error-as-warning",
    "disable-dwarf-locations",
    "inline-threshold",
    "unroll-",
    "openmp-",
    "pragma-unroll-",
    "force-attribute",
    "force-remove-attribute",
];

#[derive(Debug, Clone)]
pub struct DeviceJob {
    pub clang: PathBuf,
    pub target: Option<Target>,
    arguments: Vec<String>,
    /// For OpenMP, the arguments of the job that makes the host's IR.
    host_arguments: Option<Vec<String>>,
}

impl DeviceJob {
    /// The device jobs among the lines of a dry run, each of which is a program and its arguments.
    pub fn among(lines: &[Vec<String>], folder: &Path) -> Result<Vec<Self>, String> {
        let mut jobs = Vec::new();
        for line in lines {
            let [program, mode, arguments @ ..] = &line[..] else { continue };
            let triple = value_of(arguments, "-triple").unwrap_or_default();
            let is_for_gpu = triple.starts_with("amdgcn") || triple.starts_with("amdgpu");
            // A later job can take the IR of an earlier one to code.
            if !is_for_gpu || mode == "-cc1as" || value_of(arguments, "-x") == Some("ir") {
                continue;
            }
            if mode != "-cc1" {
                return Err("only clang's commands are replayed; give the IR or the object instead".into());
            }
            if !arguments.iter().any(|word| ACTIONS.contains(&word.as_str())) {
                continue;
            }
            let host_ir = value_of(arguments, HOST_IR);
            let host_line = lines.iter().find(|line| host_ir.is_some() && value_of(line, "-o") == host_ir);
            jobs.push(Self {
                clang: folder.join(program),
                target: target_of(arguments, triple),
                arguments: arguments.to_vec(),
                host_arguments: host_line.and_then(|line| line.get(2..)).map(<[String]>::to_vec),
            });
        }
        Ok(jobs)
    }

    /// These come last, and so win.
    pub fn with(&self, options: &[String]) -> Self {
        Self { arguments: [&self.arguments, options].concat(), ..self.clone() }
    }

    fn has(&self, option: &str) -> bool {
        self.arguments.iter().any(|word| word == option)
    }

    pub fn is_relocatable(&self) -> bool {
        self.has("-fgpu-rdc") || self.has("-fopenmp")
    }

    /// Clang's new driver leaves even a module that stands alone to the linker's optimizer.
    fn is_linked_alone(&self) -> bool {
        !self.is_relocatable() && self.arguments.iter().any(|word| word.starts_with("-flto="))
    }

    pub fn back_end_options(&self) -> CommandOptions {
        let level = self.arguments.iter().rev().find_map(|word| match word.as_str() {
            "-O0" => Some(0),
            "-O" | "-O1" | "-Og" => Some(1),
            "-O2" | "-Os" | "-Oz" => Some(2),
            "-O3" | "-O4" | "-Ofast" => Some(3),
            _ => None,
        });
        let mut options = CommandOptions {
            opt_level: level.unwrap_or(0),
            is_optimized_again: self.is_linked_alone(),
            ..CommandOptions::default()
        };
        let mut given = values_of(&self.arguments, "-mllvm").peekable();
        while let Some(word) = given.next() {
            let option = word.trim_start_matches('-');
            // A value follows an equals sign, or is the next `-mllvm`.
            let separate = given.next_if(|next| !next.starts_with('-'));
            let (name, value) =
                option.split_once('=').map_or((option, separate), |(name, value)| (name, Some(value)));
            match name {
                CFI_OPTION => options.spills_cfi_saved_regs = !matches!(value, Some("false" | "0")),
                ASSUMED_CALL_OPTION => options.external_call_bytes = value.and_then(|size| size.parse().ok()),
                ASSUMED_ALLOCA_OPTION => {
                    options.dynamic_alloca_bytes = value.and_then(|size| size.parse().ok())
                }
                _ if SPENT_LLVM_OPTIONS.iter().any(|start| name.starts_with(start)) => {}
                _ => options.other_llvm_options.extend([word].into_iter().chain(separate).map(String::from)),
            }
        }
        options
    }

    /// Runs the job in `folder`, and gives its bitcode.
    pub fn compile(&self, folder: &Path, llvm: &dyn Llvm) -> Result<Vec<u8>, String> {
        let run = |arguments: Vec<String>, input: &[u8]| {
            let invocation = Invocation::new(&self.clang, arguments, input);
            toolchain::run(Invocation { folder: Some(folder.to_owned()), ..invocation }, llvm)
                .map(|(ir, _)| ir)
                .map_err(|failure| failure.message)
        };
        let mut arguments = writing_only_ir(&self.arguments);
        if self.is_linked_alone() {
            arguments.retain(|word| !word.starts_with("-flto"));
            arguments.extend(["-mllvm", "-amdgpu-internalize-symbols"].map(String::from));
        }
        let kind = arguments.iter().rev().find_map(|word| word.strip_prefix("-debug-info-kind="));
        if kind.is_none_or(|kind| kind.starts_with("line-")) {
            arguments.extend(["-debug-info-kind=limited", "-dwarf-version=5"].map(String::from));
        }
        let Some(host_arguments) = &self.host_arguments else { return run(arguments, &[]) };
        let host_ir = run(writing_only_ir(host_arguments), &[])?;
        arguments.extend([HOST_IR, "/dev/stdin"].map(String::from));
        run(arguments, &host_ir)
    }
}

/// The same job, with bitcode on standard output as its one product.
fn writing_only_ir(arguments: &[String]) -> Vec<String> {
    let mut kept = vec!["-cc1".to_owned()];
    let mut words = arguments.iter();
    while let Some(word) = words.next() {
        let name = word.as_str();
        if WRITING_WITH_VALUE.contains(&name) {
            words.next();
        } else if name == "-mllvm" {
            kept.extend([word].into_iter().chain(words.next()).cloned());
        } else if !ACTIONS.contains(&name)
            && !WRITING_ALONE.contains(&name)
            && !WRITING_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        {
            kept.push(word.clone());
        }
    }
    // The order of a value's uses can decide a tie in the back end.
    kept.extend(["-emit-llvm-bc", "-emit-llvm-uselists", "-o", "-"].map(String::from));
    kept
}

fn target_of(arguments: &[String], triple: &str) -> Option<Target> {
    let named = value_of(arguments, "-target-cpu").and_then(|name| name.parse().ok());
    let mut target = named.or_else(|| Target::of_triple(triple))?;
    let features = Vec::from_iter(values_of(arguments, "-target-feature")).join(",");
    target.sramecc = feature_in(&features, "sramecc");
    target.xnack = feature_in(&features, "xnack");
    Some(target)
}

fn values_of<'a>(arguments: &'a [String], option: &str) -> impl Iterator<Item = &'a str> {
    arguments.windows(2).filter(move |pair| pair[0] == option).map(|pair| pair[1].as_str())
}

/// The last mention counts.
fn value_of<'a>(arguments: &'a [String], option: &str) -> Option<&'a str> {
    values_of(arguments, option).last()
}
