//! One install of LLVM or ROCm: its programs, and which release it is.

use std::path::{Path, PathBuf};
use std::{env, fs};

use super::run;
use crate::compilers::worker::{Invocation, Llvm};
use crate::support::problem::Problem;
use crate::target::{Compiler, Lineage, Producer, RocmVersion};

/// Where an install keeps its programs. ROCm's own `bin` holds only wrappers, so it comes last.
const PROGRAM_FOLDERS: [&str; 4] = ["lib/llvm/bin", "llvm/bin", "bin", ""];
const CLANG_NAMES: [&str; 4] = ["clang", "amdclang", "clang++", "amdclang++"];

/// ROCm's packages do not all have `llc`, so any one of the programs may be all there is.
#[derive(Debug, Clone)]
pub struct Toolchain {
    /// The folder or the program, as it was given.
    pub label: String,
    pub compiler: Compiler,
    pub(super) programs: Programs,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Programs {
    pub llc: Option<PathBuf>,
    pub clang: Option<PathBuf>,
    pub opt: Option<PathBuf>,
}

impl Programs {
    fn in_folder(folder: &Path) -> Self {
        let find = |names: &[&str]| names.iter().map(|name| folder.join(name)).find(|path| path.is_file());
        Self { llc: find(&["llc"]), clang: find(&CLANG_NAMES), opt: find(&["opt"]) }
    }

    /// Those of the install whose root is `folder`.
    pub fn of_install(folder: &Path) -> Option<Self> {
        let mut candidates = PROGRAM_FOLDERS.iter().map(|inner| Self::in_folder(&folder.join(inner)));
        candidates.find(|programs| programs.most_telling().is_some())
    }

    /// Only clang says which release of ROCm it is from.
    fn most_telling(&self) -> Option<&Path> {
        [&self.clang, &self.llc, &self.opt].into_iter().find_map(Option::as_deref)
    }
}

impl Toolchain {
    pub(super) fn in_folder(folder: &Path, llvm: &dyn Llvm) -> Result<Self, Problem> {
        let label = folder.display().to_string();
        if !folder.is_dir() {
            return Err(Problem::tool(format!(
                "the toolchain {label} is not a folder; --llc names a single program"
            )));
        }
        let programs = Programs::of_install(folder).unwrap_or_default();
        let Some(program) = programs.most_telling() else {
            return Err(Problem::tool(format!(
                "the toolchain {label} has no clang, llc or opt in bin, llvm/bin or lib/llvm/bin"
            )));
        };
        let compiler = identify(program, llvm)?.and_then(|producer| producer.compiler);
        let compiler = compiler
            .ok_or_else(|| Problem::tool(format!("{} --version names no LLVM release", program.display())))?;
        Ok(Self { label, compiler, programs })
    }

    /// A toolchain that compiles with `program`, an `llc` or a clang. `assumed` stands in if it names no release.
    pub(super) fn of_program(
        program: &Path,
        assumed: Option<Compiler>,
        llvm: &dyn Llvm,
    ) -> Result<Self, Problem> {
        let label = program.display().to_string();
        let producer = identify(program, llvm)?;
        let compiler = producer.as_ref().and_then(|producer| producer.compiler).or(assumed);
        let compiler = compiler.ok_or_else(|| {
            Problem::tool(format!("{label} --version names no LLVM release: give it with --llvm"))
        })?;
        let programs = if producer.is_some_and(|producer| producer.is_llvm_front_end()) {
            Programs { clang: Some(program.into()), ..Programs::default() }
        } else {
            // What lies beside a wrapper need not belong to it.
            let real = real_path(program).filter(|path| path.ends_with("llc"));
            let beside = real.and_then(|path| Some(Programs::in_folder(path.parent()?)));
            Programs { llc: Some(program.into()), ..beside.unwrap_or_default() }
        };
        Ok(Self { label, compiler, programs })
    }
}

/// What a program says that it is. `None` if it names no release.
fn identify(program: &Path, llvm: &dyn Llvm) -> Result<Option<Producer>, Problem> {
    let (stdout, _) =
        run(Invocation { is_query: true, ..Invocation::new(program, ["--version"], &[]) }, llvm)?;
    // Other lines list targets, and with them the word AMD.
    let said = String::from_utf8_lossy(&stdout);
    let Some(mut producer) = said.lines().map(Producer::parse).find(|line| line.compiler.is_some()) else {
        return Ok(None);
    };
    if let Some(compiler) = producer.compiler.filter(|compiler| compiler.lineage == Lineage::AmdFork) {
        let installed = rocm_around(program).and_then(Compiler::of_rocm);
        producer.compiler =
            installed.and_then(|installed| compiler.merged_with(installed)).or(Some(compiler));
    }
    Ok(Some(producer))
}

/// The release of ROCm that a program is installed in, by its version file or by the name of its folder.
fn rocm_around(program: &Path) -> Option<RocmVersion> {
    let path = real_path(program)?;
    let stated = path.ancestors().find_map(|folder| fs::read_to_string(folder.join(".info/version")).ok());
    let stated = stated.and_then(|text| text.split('-').next()?.parse().ok());
    stated.or_else(|| RocmVersion::after("rocm-", &path.to_string_lossy()))
}

/// Where a program really is, through `PATH` and links.
pub(super) fn real_path(program: &Path) -> Option<PathBuf> {
    if program.components().count() > 1 {
        return program.canonicalize().ok();
    }
    on_path(program)?.canonicalize().ok()
}

pub(super) fn on_path(program: &Path) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(program)).find(|path| path.is_file())
}
