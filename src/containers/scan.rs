//! What a search for device code finds.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::PathBuf;

use super::passed::{PassedOver, Skip};
use super::triton::TritonLaunch;
use crate::support::problem::Problem;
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
    /// The size of the file on disk that it is from.
    pub file_bytes: usize,
    /// What its wrapper says it is for.
    pub target: Option<Target>,
    pub triton: Option<TritonLaunch>,
}

pub struct Scan<T> {
    /// In the order of the paths, and of the items within each.
    pub results: Vec<T>,
    /// A path that gives no result has at least one.
    pub problems: Vec<Problem>,
    pub passed_over: PassedOver,
    /// The source files that were compiled for it.
    pub compiled: Vec<PathBuf>,
    /// The libraries whose code was met in a kpack archive.
    pub packed: BTreeSet<String>,
    /// The libraries whose code should be in one, each with the problem if no input has it.
    pub awaited: Vec<(String, Problem)>,
}

/// A library and its archives can come in different inputs, as in split wheels, so this waits for all of them.
pub fn settle_kpack_users<T>(scans: &mut [Scan<T>]) {
    let packed: BTreeSet<String> =
        scans.iter_mut().flat_map(|scan| std::mem::take(&mut scan.packed)).collect();
    for scan in scans {
        for (library, problem) in std::mem::take(&mut scan.awaited) {
            if packed.contains(&library) {
                scan.passed_over.add(Skip::KpackUser);
            } else {
                scan.problems.push(problem);
            }
        }
    }
}

impl<T> Scan<T> {
    pub fn failed(problem: Problem) -> Self {
        Self { problems: vec![problem], ..Self::default() }
    }
}

impl<T> Default for Scan<T> {
    fn default() -> Self {
        Self {
            results: Vec::new(),
            problems: Vec::new(),
            passed_over: PassedOver::default(),
            compiled: Vec::new(),
            packed: BTreeSet::new(),
            awaited: Vec::new(),
        }
    }
}

impl<T> FromIterator<Self> for Scan<T> {
    fn from_iter<I: IntoIterator<Item = Self>>(scans: I) -> Self {
        let mut all = Self::default();
        for mut scan in scans {
            all.results.append(&mut scan.results);
            all.problems.append(&mut scan.problems);
            all.compiled.append(&mut scan.compiled);
            all.packed.append(&mut scan.packed);
            all.awaited.append(&mut scan.awaited);
            all.passed_over.merge(&scan.passed_over);
        }
        all
    }
}

/// What would be in a file.
#[derive(Debug, Clone)]
pub struct Buffer<'a> {
    /// It stands for the bytes in results.
    pub name: String,
    pub bytes: Cow<'a, [u8]>,
    /// The JSON that Triton would write beside that file.
    pub triton_metadata: Option<String>,
}

impl<'a> Buffer<'a> {
    pub fn new(name: impl Into<String>, bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        Self { name: name.into(), bytes: bytes.into(), triton_metadata: None }
    }
}
