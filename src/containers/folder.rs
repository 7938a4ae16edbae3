//! The files under a folder, each once, however many links lead to it.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use rustc_hash::{FxHashMap, FxHashSet};
use walkdir::WalkDir;

use super::file::cannot_read;
use super::triton;
use crate::support::problem::Problem;

#[derive(Default)]
pub struct Listing {
    /// In order of name.
    pub files: Vec<File>,
    pub dead_links: Vec<PathBuf>,
    pub problems: Vec<Problem>,
}

pub struct File {
    pub path: PathBuf,
    pub size: u64,
    pub changed: Option<Duration>,
}

impl File {
    fn at(path: PathBuf) -> Self {
        let metadata = path.metadata().ok();
        let changed =
            metadata.as_ref().and_then(|metadata| metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok());
        Self { path, size: metadata.map_or(0, |metadata| metadata.len()), changed }
    }
}

pub fn list(root: &Path) -> Listing {
    let mut listing = Listing::default();
    let mut seen = FxHashSet::default();
    let mut stage_links: FxHashMap<PathBuf, Vec<PathBuf>> = FxHashMap::default();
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
        if start != root && seen.contains(&real) && real.is_file() && is_stage(&start) {
            stage_links.entry(real).or_default().push(start);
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
                    listing.files.push(File::at(entry.into_path()));
                }
                // Opening a pipe or a device could wait for ever.
                Ok(_) => {}
                Err(error) => {
                    let cause = error.io_error().map_or_else(|| Problem::input(&error), cannot_read);
                    listing.problems.push(cause.at(error.path().unwrap_or(&start).display()));
                }
            }
        }
    }
    if !stage_links.is_empty() {
        take_names_of_links(&mut listing.files, stage_links);
    }
    listing.files.sort_by(|one, other| one.path.cmp(&other.path));
    listing
}

fn is_stage(path: &Path) -> bool {
    triton::is_stage(&path.to_string_lossy())
}

/// Triton's metadata is found by a kernel's name, so a link that has some beside it is listed as a file of its own.
/// It replaces a file that has none, as in a store of files named by their contents.
fn take_names_of_links(files: &mut Vec<File>, mut links: FxHashMap<PathBuf, Vec<PathBuf>>) {
    links.values_mut().for_each(|links| links.retain(|link| triton::has_metadata(link)));
    files.retain(|file| {
        let has_links = file
            .path
            .canonicalize()
            .is_ok_and(|real| links.get(&real).is_some_and(|links| !links.is_empty()));
        !has_links || triton::has_metadata(&file.path)
    });
    files.extend(links.into_values().flatten().map(File::at));
}
