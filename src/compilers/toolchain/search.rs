//! Where ROCm and LLVM are usually installed.

use std::path::{Path, PathBuf};
use std::{env, fs};

use indexmap::IndexSet;

use super::install::{Programs, on_path, real_path};
use crate::target::{Compiler, Lineage, RocmVersion};

/// As HIP's own build files read them.
const VARIABLES: [&str; 4] = ["HIP_CLANG_PATH", "ROCM_PATH", "ROCM_HOME", "HIP_PATH"];
const DRIVERS: [&str; 2] = ["amdclang", "hipcc"];
/// These name the active Python environment.
const PYTHON_VARIABLES: [&str; 2] = ["VIRTUAL_ENV", "CONDA_PREFIX"];
/// The install within AMD's Python packages.
const PIP_PACKAGE: &str = "_rocm_sdk_core";

/// The folders that hold a ROCm toolchain, each once, the most specific first.
pub fn usual_folders() -> Vec<PathBuf> {
    let mut candidates: Vec<PathBuf> = VARIABLES.iter().filter_map(env::var_os).map(PathBuf::from).collect();
    for root in DRIVERS.iter().filter_map(|driver| root_around(driver)) {
        let packages = from_pip(&root);
        // Pip's drivers are scripts, which can unpack gigabytes when they first run. A distribution's hipcc is among
        // the system's own compilers, which are not AMD's.
        if packages.is_empty() && root != Path::new("/usr") {
            candidates.push(root);
        }
        candidates.extend(packages);
    }
    let environments = PYTHON_VARIABLES.iter().filter_map(env::var_os).map(PathBuf::from);
    candidates.extend(environments.chain(root_around("python3")).flat_map(|root| from_pip(&root)));
    candidates.extend(under(Path::new("/opt")));
    let installs: IndexSet<PathBuf> =
        candidates.iter().filter_map(|folder| folder.canonicalize().ok()).collect();
    installs.into_iter().filter(|folder| Programs::of_install(folder).is_some()).collect()
}

/// The programs on `PATH` whose names suggest that they are `compiler`.
pub fn programs_for(compiler: Compiler) -> impl Iterator<Item = PathBuf> {
    let release = match compiler.lineage {
        Lineage::Rocm(version) => format!("rocm-{version}"),
        _ => compiler.llvm.to_string(),
    };
    let names = [format!("llc-{release}"), format!("clang-{release}"), "llc".into(), "clang".into()];
    names.into_iter().map(PathBuf::from).filter(|name| on_path(name).is_some())
}

/// The parent of the `bin` that holds a program on `PATH`.
fn root_around(program: &str) -> Option<PathBuf> {
    // A virtual environment's Python is a link that leads out of it.
    let find = if program == "python3" { on_path } else { real_path };
    Some(find(Path::new(program))?.parent()?.parent()?.to_owned())
}

/// ROCm in the Python environment at `root`.
fn from_pip(root: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for python in entries_named(&root.join("lib"), "python") {
        found.extend(
            ["site-packages", "dist-packages"].map(|packages| python.join(packages).join(PIP_PACKAGE)),
        );
    }
    found.retain(|folder| folder.is_dir());
    found
}

/// `rocm`, then each `rocm/core-VERSION` and `rocm-VERSION`, newest first.
fn under(opt: &Path) -> Vec<PathBuf> {
    let mut versioned = Vec::new();
    for (parent, prefix) in [(opt.join("rocm"), "core-"), (opt.to_owned(), "rocm-")] {
        for folder in entries_named(&parent, prefix) {
            versioned.push((RocmVersion::after(prefix, &folder.to_string_lossy()), folder));
        }
    }
    versioned.sort();
    [opt.join("rocm")].into_iter().chain(versioned.into_iter().rev().map(|(_, folder)| folder)).collect()
}

fn entries_named(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let named = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
    let mut paths: Vec<PathBuf> = named.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn installs_side_by_side_come_newest_first() {
        let opt = tempfile::tempdir().unwrap();
        let expected = ["rocm", "rocm/core-7.12", "rocm/core-7.9", "rocm-6.4.1", "rocm-6.2.0"];
        let expected = expected.map(|name| opt.path().join(name));
        expected.iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
        assert_eq!(under(opt.path()), expected);
    }
}
