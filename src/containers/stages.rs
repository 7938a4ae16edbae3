//! Compilers that leave every stage of a kernel in one folder. Only the last stage is read.
//!
//! This goes by those compilers' own file names, and a name that is not one of theirs is always read. A `k.ll`
//! beside a `k.o` is not such a pair, since the object may be older than the IR.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::triton;

/// The endings that `-save-temps` gives to the code for one processor, latest first.
const CLANG_ENDINGS: [&str; 7] = [
    // What the linker writes, and the stages of its optimizer.
    r"(\.out|\.img)?",
    r"(\.out|\.img)?\.lto(\.\d+)?\.o",
    r"(\.out|\.img)?\.\d+\.5\.precodegen\.bc",
    // What the compiler writes.
    r"\.o",
    r"\.s",
    r"\.bc",
    r"\.tmp\.bc|\.hipi|\.ii?|(\.out|\.img)?\.\d+\.\d+\.\w+\.bc",
];
static CLANG_STAGES: LazyLock<[Regex; 7]> =
    LazyLock::new(|| CLANG_ENDINGS.map(|ending| pattern(&format!("^({ending})$"))));

/// Newer releases put the processor's version in the triple: `amdgpu9.00-amd-amdhsa`.
const TRIPLE: &str = r"(?:amdgcn|amdgpu[\d.]*\w*)-amd-amdhsa";

/// How `-save-temps` names the code for one processor.
static CLANG_NAMES: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    let tail = r"(?<processor>gfx[^./]+)(?<ending>[^/]*)$";
    [
        // `k.hip-hip-amdgcn-amd-amdhsa.hipfb.amdgcn.gfx90a.img`, from the new driver.
        format!(r"^(?<stem>.*)\.\w+-hip-{TRIPLE}\.hipfb\.amd[\w.]+\.{tail}"),
        // `libk.so.amdgcn.gfx90a.img`, from its link.
        format!(r"^(?<stem>.*)\.amd(?:gcn|gpu[\w.]*)\.{tail}"),
        // `k-hip-amdgcn-amd-amdhsa-gfx90a.bc`.
        format!(r"^(?<stem>.*?)(?:-hip|-openmp)?(?:-{TRIPLE})+-{tail}"),
    ]
    .map(|name| pattern(&name))
});

/// The new driver's own wrappers: the package of each processor's IR, and the first copy of the fat binary.
static CLANG_WRAPPERS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    [
        format!(r"^(?<stem>.*)-(?:hip|openmp)-(?:{TRIPLE}|\w+-\w+-linux-gnu)\.out$"),
        format!(r"^(?<stem>.*)\.\w+-hip-{TRIPLE}\.hipfb\.hipfb$"),
    ]
    .map(|name| pattern(&name))
});

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the patterns are constants")
}

/// What the stages of one compilation share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Compilation<'a> {
    stem: &'a str,
    /// Triton's names have none.
    processor: Option<&'a str>,
}

struct Stage<'a> {
    of: Compilation<'a>,
    /// How many stages come after this one.
    age: usize,
}

/// For each path, whether a later stage of the same code is among the others.
pub fn superseded(paths: &[&str]) -> Vec<bool> {
    let stages: Vec<Option<Stage<'_>>> =
        paths.iter().map(|path| clang_stage(path).or_else(|| triton_stage(path))).collect();
    let mut latest: FxHashMap<Compilation<'_>, usize> = FxHashMap::default();
    for Stage { of, age } in stages.iter().flatten() {
        latest.entry(*of).and_modify(|least| *least = (*age).min(*least)).or_insert(*age);
    }
    let last_of_clang =
        stages.iter().flatten().filter(|stage| stage.of.processor.is_some() && stage.age == 0);
    let linked: FxHashSet<&str> = last_of_clang.map(|stage| stage.of.stem).collect();
    let is_superseded = |(path, stage): (&&str, &Option<Stage<'_>>)| match stage {
        Some(stage) => latest[&stage.of] < stage.age,
        None => wrapper_stem(path).is_some_and(|stem| linked.contains(stem)),
    };
    paths.iter().zip(&stages).map(is_superseded).collect()
}

fn clang_stage(path: &str) -> Option<Stage<'_>> {
    if !path.contains("gfx") {
        return None;
    }
    let parts = CLANG_NAMES.iter().find_map(|name| name.captures(path))?;
    let age = CLANG_STAGES.iter().position(|stage| stage.is_match(&parts["ending"]))?;
    let (stem, processor) = (parts.name("stem")?.as_str(), parts.name("processor")?.as_str());
    Some(Stage { of: Compilation { stem, processor: Some(processor) }, age })
}

fn wrapper_stem(path: &str) -> Option<&str> {
    if !path.ends_with(".out") && !path.ends_with(".hipfb") {
        return None;
    }
    Some(CLANG_WRAPPERS.iter().find_map(|name| name.captures(path))?.name("stem")?.as_str())
}

fn triton_stage(path: &str) -> Option<Stage<'_>> {
    let (stem, ending) = path.rsplit_once('.')?;
    let age = triton::STAGES.iter().position(|&known| known == ending)?;
    Some(Stage { of: Compilation { stem, processor: None }, age })
}
