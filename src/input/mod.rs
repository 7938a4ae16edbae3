//! Finds device code in files, folders, host binaries, archives and bundles.
//!
//! [`form`] tells what some bytes are. Each container's module lists the [`piece`]s that it holds, without
//! opening them, and [`walk`] opens them in parallel until it reaches code.

mod archive;
mod bundle;
mod compression;
mod embedded;
mod file;
mod folder;
mod form;
mod host;
mod kpack;
mod limits;
mod offload;
mod passed;
mod piece;
mod progress;
mod stages;
mod text;
mod walk;

use std::path::{Path, PathBuf};

pub use passed::{PassedOver, Skip};
pub use progress::{Progress, with_progress};

use crate::problem::Problem;
use crate::target::Target;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Content {
    CodeObject,
    Assembly,
    /// Text or bitcode.
    Ir,
}

/// One piece of device code.
pub struct Item<'a> {
    /// The file, and the place within it, as in `libm.a(fft.o, bundle 2, gfx90a)`.
    pub source: String,
    pub content: Content,
    pub bytes: &'a [u8],
    /// What its wrapper says it is for.
    pub target: Option<Target>,
}

pub struct Scan<T> {
    /// In the order of the paths, and of the items within each.
    pub results: Vec<T>,
    /// A path that gives no result has at least one.
    pub problems: Vec<Problem>,
    pub passed_over: PassedOver,
}

/// Calls `visit`, on any thread, for each piece of device code under `paths`. `-` is standard input.
///
/// The outcome for each path is kept apart.
pub fn scan_each<T: Send>(
    paths: &[PathBuf],
    visit: impl Fn(&Item<'_>) -> Result<T, String> + Sync,
) -> Vec<Scan<T>> {
    with_progress("Reading", |progress| walk::Walk { visit: &visit, progress }.paths(paths))
}

/// The same for the contents of a file called `name`.
pub fn scan_bytes<T: Send>(
    name: &str,
    bytes: &[u8],
    visit: impl Fn(&Item<'_>) -> Result<T, String> + Sync,
) -> Scan<T> {
    walk::Walk { visit: &visit, progress: &Progress::HIDDEN }.in_memory(name, bytes)
}

/// Whether `path` is `-`, which stands for standard input or output.
pub fn is_stream(path: &Path) -> bool {
    path == Path::new("-")
}

impl<T> Scan<T> {
    pub fn failed(problem: Problem) -> Self {
        Self { problems: vec![problem], ..Self::default() }
    }
}

impl<T> Default for Scan<T> {
    fn default() -> Self {
        Self { results: Vec::new(), problems: Vec::new(), passed_over: PassedOver::default() }
    }
}

impl<T> FromIterator<Self> for Scan<T> {
    fn from_iter<I: IntoIterator<Item = Self>>(scans: I) -> Self {
        let mut all = Self::default();
        for mut scan in scans {
            all.results.append(&mut scan.results);
            all.problems.append(&mut scan.problems);
            all.passed_over.merge(&scan.passed_over);
        }
        all
    }
}
