//! From what the user names to the jobs that produce it: a source, a folder, an object, a header or a kernel.

use std::path::{Path, PathBuf};

use memchr::memmem;
use rayon::prelude::*;

use super::arguments::words;
use super::build::{Build, Task, outline};
use super::database::{Entry, real};
use crate::names::{NameGlob, OPENMP_PREFIX, comparable, short_name, without_descriptor_suffix};
use crate::program::Function;
use crate::support::phrase::did_you_mean;
use crate::support::problem::Problem;

/// Shorter words, as from a mangled name, are in every source.
const SHORTEST_WORD: usize = 3;
/// What a build writes, and so no source includes.
const PRODUCT_ENDINGS: [&str; 6] = ["o", "obj", "a", "so", "hsaco", "co"];

/// What a path stands for.
pub enum Named {
    /// The positions of their entries.
    Sources(Vec<usize>),
    Header(PathBuf),
}

/// `database` is the name of the file that holds the entries.
pub fn resolve(path: &Path, entries: &[Entry], database: &str) -> Result<Named, Problem> {
    let wanted = real(path);
    let compiles_where = |is_it: &dyn Fn(&Entry) -> bool| -> Vec<usize> {
        (0..entries.len())
            .filter(|&position| is_it(&entries[position]) && entries[position].is_compile())
            .collect()
    };
    let mut found = compiles_where(&|entry| entry.file.starts_with(&wanted));
    if found.is_empty() {
        found =
            compiles_where(&|entry| entry.output.as_ref().is_some_and(|object| object.starts_with(&wanted)));
    }
    if !found.is_empty() {
        return Ok(Named::Sources(found));
    }
    let is_product =
        wanted.extension().is_some_and(|ending| PRODUCT_ENDINGS.iter().any(|product| ending == *product));
    if wanted.is_file() && !is_product {
        return Ok(Named::Header(wanted));
    }
    let typed = path.display().to_string();
    let hint = match entries.iter().find(|entry| entry.file.file_name() == path.file_name()) {
        Some(entry) => format!("; did you mean `{}`?", entry.name),
        None if wanted.is_file() => "; without -p, it is read as it is".into(),
        None => did_you_mean(&typed, entries.iter().map(|entry| entry.name.as_str())),
    };
    Err(Problem::input(format!("{database} has no command for it{hint}")).at(typed))
}

/// The tasks whose sources include `header`. If it defines kernels, only those that make one, and only for those.
///
/// A task that cannot be looked into stays, so that its error is shown.
pub fn including<'a>(
    header: &Path,
    tasks: Vec<Task<'a>>,
    globs: &[NameGlob],
    build: &Build<'_>,
) -> Vec<Task<'a>> {
    let includers: Vec<Task<'a>> = tasks
        .into_par_iter()
        .filter(|task| preprocessed(task, build).is_none_or(|text| includes(&text, header, &task.job.folder)))
        .collect();
    let made: Vec<_> = includers.par_iter().map(|task| kernels_of(task, build)).collect();
    let is_in_header = |kernel: &&Function| {
        kernel.location.as_ref().is_some_and(|at| real(&Path::new(&*at.directory).join(&*at.file)) == header)
    };
    if !made.iter().flatten().flatten().any(|kernel| is_in_header(&kernel)) {
        return matching(includers, &made, globs);
    }
    let own: Vec<Option<Vec<Function>>> = made
        .iter()
        .map(|kernels| Some(kernels.as_ref()?.iter().filter(is_in_header).cloned().collect()))
        .collect();
    let mut narrowed = Vec::new();
    let mut narrowed_kernels = Vec::new();
    for (task, kernels) in includers.into_iter().zip(own) {
        if kernels.as_ref().is_none_or(|kernels| !kernels.is_empty()) {
            let names =
                kernels.as_ref().map(|kernels| kernels.iter().map(|kernel| kernel.name.clone()).collect());
            narrowed.push(Task { kernels: names, ..task });
            narrowed_kernels.push(kernels);
        }
    }
    matching(narrowed, &narrowed_kernels, globs)
}

/// The tasks that make a kernel which one of `globs` matches.
pub fn making<'a>(globs: &[NameGlob], tasks: Vec<Task<'a>>, build: &Build<'_>) -> Vec<Task<'a>> {
    if globs.is_empty() || has_one_source(&tasks) {
        return tasks;
    }
    // Preprocessing is much quicker than parsing, and a source without a kernel's name cannot define it.
    let mut candidates = Vec::new();
    if let Some(words) = globs.iter().map(word_in_source).collect::<Option<Vec<String>>>() {
        let has_word =
            |text: Vec<u8>| words.iter().any(|word| memmem::find(&text, word.as_bytes()).is_some());
        candidates =
            tasks.par_iter().filter(|task| preprocessed(task, build).is_none_or(has_word)).cloned().collect();
    }
    if candidates.is_empty() {
        candidates = tasks;
    }
    if has_one_source(&candidates) {
        return candidates;
    }
    let made: Vec<_> = candidates.par_iter().map(|task| kernels_of(task, build)).collect();
    matching(candidates, &made, globs)
}

fn has_one_source(tasks: &[Task<'_>]) -> bool {
    tasks.windows(2).all(|pair| pair[0].position == pair[1].position)
}

/// `made` has the kernels of each task, where they are known. If none matches, all stay, to show what there is.
fn matching<'a>(tasks: Vec<Task<'a>>, made: &[Option<Vec<Function>>], globs: &[NameGlob]) -> Vec<Task<'a>> {
    let is_wanted = |kernel: &Function| globs.iter().any(|glob| glob.matches(&kernel.name));
    if !made.iter().flatten().flatten().any(is_wanted) {
        return tasks;
    }
    let with_kernels = tasks.into_iter().zip(made);
    let wanted = with_kernels
        .filter(|(_, kernels)| kernels.as_ref().is_none_or(|kernels| kernels.iter().any(is_wanted)));
    wanted.map(|(task, _)| task).collect()
}

fn preprocessed(task: &Task<'_>, build: &Build<'_>) -> Option<Vec<u8>> {
    // What a precompiled header holds is not in the text.
    if task.job.front_end.is_fortran() || task.job.front_end.has("-include-pch") {
        return None;
    }
    task.job.preprocess(build.tools.llvm()).ok()
}

/// By the front end alone, without the optimizer.
fn kernels_of(task: &Task<'_>, build: &Build<'_>) -> Option<Vec<Function>> {
    let mut job = task.job.clone();
    if !job.front_end.is_fortran() {
        job = job.with(&words(["-disable-llvm-passes"]));
    }
    let bitcode = job.to_ir(build.tools.llvm()).ok()?;
    let mut functions = outline(&job, &bitcode, build.tools).ok()?.functions;
    functions.retain(|function| function.is_kernel && function.is_defined);
    Some(functions)
}

/// Whether a line marker of the preprocessed `text`, as in `# 1 "../k.h" 1`, enters `header`.
fn includes(text: &[u8], header: &Path, folder: &Path) -> bool {
    const MARKER: &[u8] = b"\n# 1 \"";
    memmem::find_iter(text, MARKER).any(|start| {
        let name = text[start + MARKER.len()..].split(|&byte| byte == b'"').next().unwrap_or_default();
        real(&folder.join(unescaped(name))) == header
    })
}

/// Clang writes bytes outside ASCII in octal.
fn unescaped(mut name: &[u8]) -> String {
    let mut bytes = Vec::new();
    while let [first, rest @ ..] = name {
        let octal = rest.get(..3).and_then(|digits| u8::from_str_radix(str::from_utf8(digits).ok()?, 8).ok());
        let (byte, length) = match (first, octal, rest.first()) {
            (b'\\', Some(byte), _) => (byte, 4),
            (b'\\', None, Some(&escaped)) => (escaped, 2),
            _ => (*first, 1),
        };
        bytes.push(byte);
        name = &name[length..];
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// A word that the source of every kernel which `glob` matches must hold, if one can be told.
fn word_in_source(glob: &NameGlob) -> Option<String> {
    let pattern = comparable(&short_name(without_descriptor_suffix(glob.as_str())));
    let name = pattern.split(['<', '(']).next()?.rsplit("::").next()?;
    let is_plain =
        name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_' || letter == '*');
    if !is_plain || name.starts_with("_Z") || name.contains(OPENMP_PREFIX.trim_matches('_')) {
        return None;
    }
    let word = name.split('*').max_by_key(|word| word.len())?;
    // After a wildcard, digits and capitals can be those of a mangled name.
    let may_be_mangled =
        name.starts_with('*') && !word.chars().all(|letter| letter.is_ascii_lowercase() || letter == '_');
    if word.len() < SHORTEST_WORD || may_be_mangled { None } else { Some(word.to_owned()) }
}
