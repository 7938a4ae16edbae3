//! Compilers that leave every stage of a kernel in one folder. Only the last stage is read.
//!
//! This goes by those compilers' own file names, and a name that is not one of theirs is always read. A `k.ll`
//! beside a `k.o` is not such a pair, since the object may be older than the IR.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{names, triton};
use crate::support::problem::Problem;

/// Copying a folder writes its files in any order, but within about this time of one another.
const COPYING_TIME: Duration = Duration::from_secs(1);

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
    /// Only clang's names have one.
    processor: Option<&'a str>,
}

struct Stage<'a> {
    of: Compilation<'a>,
    /// How many stages come after this one.
    age: usize,
}

/// How a file stands to the other stages of the same code.
pub enum Standing {
    /// None of them comes after it, or it is no stage at all.
    Last,
    Superseded,
    /// It was written after the stage that should have been made from it, so that one is out of date.
    Newer(Problem),
}

/// The standing of each file, given its path and when it was last changed.
pub fn standings(files: &[(&str, Option<Duration>)]) -> Vec<Standing> {
    let stages = Vec::from_iter(files.iter().map(|(path, _)| stage(names::uncompressed(path))));
    // For each compilation, the age of its last stage and that stage's position.
    let mut last: FxHashMap<Compilation<'_>, (usize, usize)> = FxHashMap::default();
    for (position, stage) in stages.iter().enumerate() {
        if let Some(Stage { of, age }) = *stage {
            let known = last.entry(of).or_insert((age, position));
            *known = (age, position).min(*known);
        }
    }
    let last_of_clang =
        stages.iter().flatten().filter(|stage| stage.of.processor.is_some() && stage.age == 0);
    let linked: FxHashSet<&str> = last_of_clang.map(|stage| stage.of.stem).collect();
    let standings = files.iter().zip(&stages).map(|(&(path, changed), stage)| match stage {
        Some(stage) if last[&stage.of].0 < stage.age => of_earlier_stage(changed, files[last[&stage.of].1]),
        None if wrapper_stem(path).is_some_and(|stem| linked.contains(stem)) => Standing::Superseded,
        _ => Standing::Last,
    });
    standings.collect()
}

fn of_earlier_stage(changed: Option<Duration>, (last, compiled): (&str, Option<Duration>)) -> Standing {
    match changed.zip(compiled) {
        Some((changed, compiled)) if changed.saturating_sub(compiled) > COPYING_TIME => {
            Standing::Newer(Problem::input(format!(
                "it is newer than {last}, which is a later stage of the same code; build that again, or name the file to read"
            )))
        }
        _ => Standing::Superseded,
    }
}

fn stage(path: &str) -> Option<Stage<'_>> {
    clang_stage(path)
        .or_else(|| triton_stage(path))
        .or_else(|| iree_stage(path))
        .or_else(|| flydsl_stage(path))
        .or_else(|| julia_stage(path))
}

fn clang_stage(path: &str) -> Option<Stage<'_>> {
    if !path.contains("gfx") {
        return None;
    }
    let parts = CLANG_NAMES.iter().find_map(|name| name.captures(path))?;
    let age = CLANG_STAGES.iter().position(|stage| stage.is_match(&parts["ending"]))?;
    let stem = parts.name("stem")?.as_str();
    let processor = parts.name("processor")?.as_str();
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

/// `module_main_dispatch_0_rocm_hsaco_fb.optimized.ll`. The last stage is named as Triton's is.
fn iree_stage(path: &str) -> Option<Stage<'_>> {
    let endings = [".rocmasm", ".optimized.ll", ".linked.ll"];
    let (age, stem) = (1..).zip(endings).find_map(|(age, ending)| Some((age, path.strip_suffix(ending)?)))?;
    if stem.ends_with("_hsaco_fb") {
        Some(Stage { of: Compilation { stem, processor: None }, age })
    } else {
        None
    }
}

/// `21_llvm_ir.ll` and `22_final_isa.s`, in a folder for each kernel.
fn flydsl_stage(path: &str) -> Option<Stage<'_>> {
    let endings = ["_final_isa.s", "_llvm_ir.ll"];
    let (age, numbered) =
        (0..).zip(endings).find_map(|(age, ending)| Some((age, path.strip_suffix(ending)?)))?;
    let stem = numbered.trim_end_matches(|letter: char| letter.is_ascii_digit());
    if stem.ends_with('/') { Some(Stage { of: Compilation { stem, processor: None }, age }) } else { None }
}

/// `scale!_1.unopt.ll`, `.opt.ll` and `.asm`, from `@device_code dir=...`.
fn julia_stage(path: &str) -> Option<Stage<'_>> {
    let endings = [".asm", ".opt.ll", ".unopt.ll"];
    let (age, stem) = (0..).zip(endings).find_map(|(age, ending)| Some((age, path.strip_suffix(ending)?)))?;
    stem.rsplit_once('_')?.1.parse::<u32>().ok()?;
    Some(Stage { of: Compilation { stem, processor: None }, age })
}
