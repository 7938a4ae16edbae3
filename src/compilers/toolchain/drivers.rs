//! The drivers that may compile a source file for which no command is known.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::Tools;
use super::install::{Programs, on_path};
use super::search::usual_folders;

/// Distributions put the release in the name. These are tried, the newest first.
const RELEASES: std::ops::RangeInclusive<u32> = 14..=30;

impl Tools {
    /// The named toolchain's clang. Without one: hipcc for HIP, then AMD's clang, then any other.
    pub fn c_compilers(&self, is_hip: bool) -> Vec<PathBuf> {
        if let Some(named) = &self.named {
            return Vec::from_iter(named.programs.clang.clone());
        }
        let installs = usual_folders();
        let mut found = IndexSet::new();
        if is_hip {
            // Pip's hipcc is a script that can unpack gigabytes. Its install has the real one.
            found.extend(
                installs.iter().map(|install| install.join("bin/hipcc")).filter(|hipcc| hipcc.is_file()),
            );
            found.extend(
                on_path(Path::new("hipcc"))
                    .filter(|hipcc| installs.is_empty() || !hipcc.starts_with("/usr/bin")),
            );
        }
        found.extend(installs.iter().filter_map(|install| Programs::of_install(install)?.clang));
        found.extend(named_on_path(&["amdclang++", "clang++", "clang"], "clang"));
        found.into_iter().collect()
    }

    /// The named toolchain's flang. Without one: AMD's, then any other.
    pub fn fortran_compilers(&self) -> Vec<PathBuf> {
        if let Some(named) = &self.named {
            return Vec::from_iter(flang_among(&named.programs));
        }
        let installed =
            usual_folders().into_iter().filter_map(|install| flang_among(&Programs::of_install(&install)?));
        installed.chain(named_on_path(&["amdflang", "flang", "flang-new"], "flang")).collect()
    }
}

fn flang_among(programs: &Programs) -> Option<PathBuf> {
    let clang = programs.clang.as_ref()?;
    ["flang", "amdflang", "flang-new"]
        .iter()
        .map(|name| clang.with_file_name(name))
        .find(|path| path.is_file())
}

/// Those of `names` that are on `PATH`, and then each `numbered-RELEASE`.
fn named_on_path(names: &[&str], numbered: &str) -> Vec<PathBuf> {
    let numbered = RELEASES.rev().map(|release| format!("{numbered}-{release}"));
    let all = names.iter().map(|&name| name.to_owned()).chain(numbered);
    all.filter_map(|name| on_path(Path::new(&name))).collect()
}
