//! The files under a folder, each once, however many links lead to it.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use walkdir::WalkDir;

use super::file::cannot_read;
use crate::support::problem::{Problem, ProblemKind};

#[derive(Default)]
pub struct Listing {
    /// Each file and its size, in order of name.
    pub files: Vec<(PathBuf, u64)>,
    pub dead_links: Vec<PathBuf>,
    pub problems: Vec<Problem>,
}

pub fn list(root: &Path) -> Listing {
    let mut listing = Listing::default();
    let mut seen = FxHashSet::default();
    // Links wait until the real files are known, so that a file keeps its own name.
    let mut starts = VecDeque::from([root.to_owned()]);
    let real_root = root.canonicalize().unwrap_or_default();
    while let Some(start) = starts.pop_front() {
        let Ok(real) = start.canonicalize() else {
            listing.dead_links.push(start);
            continue;
        };
        // A link may lead back up to a folder that holds the root.
        if start != root && real_root.starts_with(&real) {
            continue;
        }
        let is_new = |entry: &walkdir::DirEntry| seen.insert(real.join(entry.relative_path()));
        let is_file = real.is_file();
        for entry in WalkDir::new(&start).sort_by_file_name().into_iter().filter_entry(is_new) {
            match entry {
                Ok(entry) if entry.depth() > 0 && entry.path_is_symlink() => {
                    starts.push_back(entry.into_path())
                }
                Ok(entry) if is_file || entry.file_type().is_file() => {
                    let size = entry.path().metadata().map_or(0, |metadata| metadata.len());
                    listing.files.push((entry.into_path(), size));
                }
                // Opening a pipe or a device could wait for ever.
                Ok(_) => {}
                Err(error) => {
                    let cause = error.io_error().map_or_else(|| error.to_string(), cannot_read);
                    listing
                        .problems
                        .push(ProblemKind::Input.at(error.path().unwrap_or(&start).display(), cause));
                }
            }
        }
    }
    listing.files.sort();
    listing
}
