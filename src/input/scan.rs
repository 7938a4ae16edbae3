//! What a search for device code finds.

use super::passed::PassedOver;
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
