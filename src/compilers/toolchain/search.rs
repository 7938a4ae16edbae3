//! Where ROCm is usually installed.

use std::path::{Path, PathBuf};
use std::{env, fs};

use indexmap::IndexSet;

use super::install::{Programs, real_path};
use crate::target::RocmVersion;

/// As HIP's own build files read them.
const VARIABLES: [&str; 4] = ["HIP_CLANG_PATH", "ROCM_PATH", "ROCM_HOME", "HIP_PATH"];
const DRIVERS: [&str; 2] = ["amdclang", "hipcc"];

/// The folders among them that hold a toolchain, each once, the most specific first.
pub fn usual_folders() -> Vec<PathBuf> {
    let named = VARIABLES.iter().filter_map(env::var_os).map(PathBuf::from);
    let around_drivers = DRIVERS.iter().filter_map(|driver| {
        let root = real_path(Path::new(driver))?.parent()?.parent()?.to_owned();
        // A distribution's hipcc is among the system's own compilers, which are not AMD's.
        (root != Path::new("/usr")).then_some(root)
    });
    let candidates = named.chain(around_drivers).chain(under_opt());
    let installs = candidates.filter_map(|folder| folder.canonicalize().ok());
    IndexSet::<_>::from_iter(installs)
        .into_iter()
        .filter(|folder| Programs::of_install(folder).is_some())
        .collect()
}

/// `/opt/rocm`, then each `/opt/rocm-VERSION`, newest first.
fn under_opt() -> Vec<PathBuf> {
    let entries = fs::read_dir("/opt").into_iter().flatten().flatten();
    let mut versioned: Vec<(RocmVersion, PathBuf)> = entries
        .filter_map(|entry| Some((RocmVersion::after("rocm-", entry.file_name().to_str()?)?, entry.path())))
        .collect();
    versioned.sort();
    ["/opt/rocm".into()].into_iter().chain(versioned.into_iter().rev().map(|(_, path)| path)).collect()
}
