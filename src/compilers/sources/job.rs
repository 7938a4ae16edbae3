//! One job of clang or flang for an AMD GPU, as its driver prints it.

use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::arguments::{opt_level, value_of, values_of};
use super::line::Line;
use crate::target::{
    ASSUMED_ALLOCA_OPTION, ASSUMED_CALL_OPTION, CFI_OPTION, CommandOptions, Target, feature_in,
};

pub const ACTIONS: [&str; 4] = ["-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc"];

/// OpenMP's device job reads the host's IR, to learn which regions there are.
pub const HOST_IR: &str = "-fopenmp-host-ir-file-path";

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
    /// The command that it is a job of.
    pub line: Arc<Line>,
    pub program: PathBuf,
    pub folder: PathBuf,
    pub target: Option<Target>,
    pub front_end: FrontEnd,
    /// For OpenMP, the job that makes the host's IR.
    pub host: Option<FrontEnd>,
    /// It stops at IR, and a later job of the same command generates the code as it links.
    is_linked_at_once: bool,
}

/// The arguments of a front end.
#[derive(Debug, Clone)]
pub struct FrontEnd {
    /// `-cc1` or `-fc1`, and the options.
    pub options: Vec<String>,
    pub language: String,
    pub source: String,
}

impl FrontEnd {
    /// From a program and its arguments, if they compile a source.
    fn parse(job: &[String]) -> Option<Self> {
        let [_, options @ .., x, language, source] = job else { return None };
        let is_front_end = options.first().is_some_and(|mode| mode == "-cc1" || mode == "-fc1");
        // A later job can take the IR of an earlier one to code.
        if !is_front_end
            || x != "-x"
            || language == "ir"
            || !options.iter().any(|word| ACTIONS.contains(&word.as_str()))
        {
            return None;
        }
        Some(Self { options: options.to_vec(), language: language.clone(), source: source.clone() })
    }

    pub fn has(&self, option: &str) -> bool {
        self.options.iter().any(|word| word == option)
    }

    pub fn is_fortran(&self) -> bool {
        self.options[0] == "-fc1"
    }

    /// Clang hashes its arguments into the names of static kernels, and those of a dry run hold a random path.
    fn fix_unit_id(&mut self, line: &Line) {
        if line.arguments.iter().any(|word| word.starts_with("-cuid=")) {
            return;
        }
        let mut hasher = fnv::FnvHasher::default();
        self.source.hash(&mut hasher);
        for option in self.options.iter_mut().filter(|option| option.starts_with("-cuid=")) {
            *option = format!("-cuid={:x}", hasher.finish());
        }
    }
}

impl DeviceJob {
    /// The device jobs among those that a dry run of `line` printed.
    pub fn among(printed: &[Vec<String>], line: &Line) -> Vec<Self> {
        let has_linker = printed.iter().filter_map(|job| job.first()).any(|program| is_linker(program));
        let shared = Arc::new(line.clone());
        let mut jobs = Vec::new();
        for job in printed {
            let Some(triple) = value_of(job, "-triple").filter(|triple| is_for_amd_gpu(triple)) else {
                continue;
            };
            let Some(mut front_end) = FrontEnd::parse(job) else { continue };
            front_end.fix_unit_id(line);
            let host_job = value_of(job, HOST_IR)
                .and_then(|host_ir| printed.iter().find(|other| value_of(other, "-o") == Some(host_ir)));
            jobs.push(Self {
                line: shared.clone(),
                program: line.folder.join(&job[0]),
                folder: line.folder.clone(),
                target: target_of(&front_end.options, triple),
                host: host_job.and_then(|job| FrontEnd::parse(job)),
                is_linked_at_once: has_linker && front_end.has("-emit-llvm-bc"),
                front_end,
            });
        }
        jobs
    }

    /// These come last, and so win.
    pub fn with(&self, options: &[String]) -> Self {
        let mut job = self.clone();
        job.front_end.options.extend_from_slice(options);
        job
    }

    /// Reads each copy in the place of its file, under the file's own name.
    pub fn reading(mut self, copies: &[(&Path, String)]) -> Self {
        for front_end in [&mut self.front_end].into_iter().chain(&mut self.host) {
            for (path, copy) in copies {
                front_end.options.extend(["-remap-file".into(), format!("{};{copy}", path.display())]);
            }
        }
        self
    }

    pub fn source(&self) -> &Path {
        Path::new(&self.front_end.source)
    }

    /// The program that reads and compiles its IR. Flang's is the clang that comes with it.
    pub fn clang(&self) -> Option<PathBuf> {
        if self.front_end.is_fortran() { self.beside("clang") } else { Some(self.program.clone()) }
    }

    /// Another program of the same install.
    pub fn beside(&self, name: &str) -> Option<PathBuf> {
        Some(self.program.canonicalize().ok()?.with_file_name(name)).filter(|path| path.is_file())
    }

    pub fn is_openmp(&self) -> bool {
        self.host.is_some()
    }

    /// Whether it is linked with the device code of other sources.
    pub fn is_relocatable(&self) -> bool {
        self.front_end.has("-fgpu-rdc") || self.is_openmp()
    }

    /// Clang's new driver leaves even a module that stands alone to the linker's optimizer.
    pub fn is_linked_alone(&self) -> bool {
        let has_lto = self.front_end.options.iter().any(|word| word.starts_with("-flto="));
        !self.is_relocatable() && (has_lto || self.is_linked_at_once)
    }

    pub fn opt_level(&self) -> u8 {
        let is_optimized_by_default =
            self.front_end.language.starts_with("cl") && !self.front_end.has("-cl-opt-disable");
        opt_level(&self.front_end.options).unwrap_or(if is_optimized_by_default { 2 } else { 0 })
    }

    pub fn back_end_options(&self) -> CommandOptions {
        let is_optimized_again = self.is_linked_alone();
        back_end_options(self.opt_level(), is_optimized_again, values_of(&self.front_end.options, "-mllvm"))
    }
}

/// Sorts the values of `-mllvm` by what the model makes of them.
pub fn back_end_options<'a>(
    opt_level: u8,
    is_optimized_again: bool,
    given: impl Iterator<Item = &'a str>,
) -> CommandOptions {
    let mut options = CommandOptions { opt_level, is_optimized_again, ..CommandOptions::default() };
    let mut given = given.peekable();
    while let Some(word) = given.next() {
        let option = word.trim_start_matches('-');
        // A value follows an equals sign, or is the next `-mllvm`.
        let separate = given.next_if(|next| !next.starts_with('-'));
        let (name, value) =
            option.split_once('=').map_or((option, separate), |(name, value)| (name, Some(value)));
        match name {
            CFI_OPTION => options.spills_cfi_saved_regs = !matches!(value, Some("false" | "0")),
            ASSUMED_CALL_OPTION => options.external_call_bytes = value.and_then(|size| size.parse().ok()),
            ASSUMED_ALLOCA_OPTION => options.dynamic_alloca_bytes = value.and_then(|size| size.parse().ok()),
            _ if SPENT_LLVM_OPTIONS.iter().any(|start| name.starts_with(start)) => {}
            _ => options.other_llvm_options.extend([word].into_iter().chain(separate).map(String::from)),
        }
    }
    options
}

pub fn is_for_amd_gpu(triple: &str) -> bool {
    triple.starts_with("amdgcn") || triple.starts_with("amdgpu")
}

fn is_linker(program: &str) -> bool {
    program.ends_with("lld") || program.ends_with("clang-linker-wrapper")
}

fn target_of(arguments: &[String], triple: &str) -> Option<Target> {
    let named = value_of(arguments, "-target-cpu").and_then(|name| name.parse().ok());
    let mut target = named.or_else(|| Target::of_triple(triple))?;
    let features = Vec::from_iter(values_of(arguments, "-target-feature")).join(",");
    target.sramecc = feature_in(&features, "sramecc");
    target.xnack = feature_in(&features, "xnack");
    Some(target)
}
