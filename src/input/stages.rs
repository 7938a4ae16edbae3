//! Compilers that leave every stage of a kernel in one folder. Only the last stage is read.
//!
//! This goes by those compilers' own file names. A `k.ll` beside a `k.o` is not such a pair, since the
//! object may be older than the IR.

use rustc_hash::FxHashMap;

/// Triton's cache, latest first.
const TRITON: [&str; 3] = ["hsaco", "amdgcn", "llir"];
/// Clang's `-save-temps`, latest first. Any other ending is earlier still.
const SAVE_TEMPS: [&str; 4] = ["out", "o", "s", "bc"];
const SAVE_TEMPS_MARK: &str = "-amdgcn-amd-amdhsa";

/// For each path, whether a later stage of the same code is among the others.
pub fn superseded<'a>(paths: impl Iterator<Item = &'a str>) -> Vec<bool> {
    let stages: Vec<_> = paths.map(stage).collect();
    let mut latest: FxHashMap<&str, usize> = FxHashMap::default();
    for &(stem, age) in stages.iter().flatten() {
        latest.entry(stem).and_modify(|least| *least = age.min(*least)).or_insert(age);
    }
    stages.iter().map(|stage| stage.is_some_and(|(stem, age)| latest[stem] < age)).collect()
}

/// What the stages of one compilation share, and how many come after this one.
fn stage(path: &str) -> Option<(&str, usize)> {
    let name_at = path.rfind(['/', std::path::MAIN_SEPARATOR]).unwrap_or(0);
    if let Some(mark) = path[name_at..].find(SAVE_TEMPS_MARK).map(|at| name_at + at) {
        let dot = mark + path[mark..].find('.')?;
        let age = SAVE_TEMPS.iter().position(|&ending| ending == &path[dot + 1..]);
        return Some((&path[..dot], age.unwrap_or(SAVE_TEMPS.len())));
    }
    let (stem, ending) = path.rsplit_once('.')?;
    Some((stem, TRITON.iter().position(|&known| known == ending)?))
}
