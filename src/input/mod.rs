//! Finds device code in files, folders, host binaries, archives and bundles.

use std::io::Read;
use std::path::PathBuf;

use rayon::prelude::*;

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
    /// The file, and the place within it.
    pub source: String,
    pub content: Content,
    pub bytes: &'a [u8],
    /// What its wrapper says it is for.
    pub target: Option<Target>,
}

pub struct Scan<T> {
    /// In the order of the paths, and of the items within each.
    pub results: Vec<T>,
    pub problems: Vec<Problem>,
}

/// Calls `visit`, on any thread, for each piece of device code under `paths`. `-` is standard input.
pub fn scan<T: Send>(paths: &[PathBuf], visit: impl Fn(&Item<'_>) -> Result<T, String> + Sync) -> Scan<T> {
    let read = |path: &PathBuf| {
        let source = path.display().to_string();
        let mut bytes = Vec::new();
        let opened = if source == "-" {
            std::io::stdin().read_to_end(&mut bytes)
        } else {
            std::fs::File::open(path).and_then(|mut file| file.read_to_end(&mut bytes))
        };
        opened.map_err(|error| Problem::new(&source, error))?;
        let content = if bytes.starts_with(b"\x7fELF") { Content::CodeObject } else { Content::Ir };
        visit(&Item { source: source.clone(), content, bytes: &bytes, target: None })
            .map_err(|cause| Problem::new(source, cause))
    };
    let mut scan = Scan { results: Vec::new(), problems: Vec::new() };
    for outcome in paths.par_iter().map(read).collect::<Vec<_>>() {
        match outcome {
            Ok(result) => scan.results.push(result),
            Err(problem) => scan.problems.push(problem),
        }
    }
    scan
}
