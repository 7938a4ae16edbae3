//! A source file without a build: makes up its compile command.

use std::fs;
use std::path::{Path, PathBuf};

use memchr::memmem;

use super::arguments::{value_of, words};
use super::database::{self, Entry, real, shown};
use super::driver;
use super::line::Line;
use crate::compilers::toolchain::Tools;
use crate::support::note::NoteKind;
use crate::support::problem::Problem;
use crate::target::{TRIPLE, Target};

const C_ENDINGS: [&str; 6] = ["c", "cc", "cpp", "cxx", "c++", "C"];
const FORTRAN_ENDINGS: [&str; 8] = ["f", "for", "f77", "f90", "f95", "f03", "f08", "f18"];
const HEADER_ENDINGS: [&str; 7] = ["h", "hh", "hpp", "hxx", "cuh", "inc", "inl"];
/// How the options begin with which the user names a processor.
const PROCESSOR_OPTIONS: [&str; 5] =
    ["--offload-arch=", "--amdgpu-target=", "--cuda-gpu-arch=", "-mcpu=", "-march=gfx"];

/// What to go without, in turn, where no compiler finds ROCm. Each comes with what that means.
const FALLBACKS: [(&[&str], &str); 3] = [
    (&[], ""),
    (&["-nogpulib"], "ROCm's device libraries were not found, so calls into them count as external"),
    (
        &["-nogpulib", "-nogpuinc"],
        "ROCm was not found, so it is compiled without HIP's headers and device libraries",
    ),
];

/// How a source is compiled that no build describes.
#[derive(Debug, Clone, Default)]
pub struct Compilation {
    /// Unset, one is looked for.
    pub compiler: Option<PathBuf>,
    pub arguments: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Language {
    Hip,
    OpenCl,
    OpenMp,
    Fortran,
}

fn ending(path: &Path) -> &str {
    path.extension().and_then(|ending| ending.to_str()).unwrap_or_default()
}

fn is_fortran(path: &Path) -> bool {
    FORTRAN_ENDINGS.contains(&ending(path).to_lowercase().as_str())
}

/// By its name. A header counts, so that it gets an answer about sources.
pub fn is_source(path: &Path) -> bool {
    let ending = ending(path);
    let has_name = ["hip", "cu", "cl"].contains(&ending)
        || C_ENDINGS.contains(&ending)
        || HEADER_ENDINGS.contains(&ending);
    (has_name || is_fortran(path)) && !path.is_dir()
}

/// The command for `path`, by the first compiler that takes it. `processors` are those that the options name.
pub fn entry(path: &Path, compilation: &Compilation, processors: &[Target], tools: &Tools) -> Entry {
    let file = real(path);
    let database =
        nearby_database(&file).map(|build| format!("-p {build} takes its options from that build"));
    let mut entry = first_that_works(path, compilation, processors, tools).unwrap_or_else(|mut problem| {
        if let Some(database) = &database {
            problem.message += &format!("; {database}");
        }
        Entry::new(file, Err(problem))
    });
    entry.notes.extend(database.map(|text| NoteKind::Assumption.note(text)));
    entry
}

fn first_that_works(
    path: &Path,
    compilation: &Compilation,
    processors: &[Target],
    tools: &Tools,
) -> Result<Entry, Problem> {
    let given = &compilation.arguments;
    let text = fs::read(path).map_err(|error| Problem::input(format!("cannot read it: {error}")))?;
    if HEADER_ENDINGS.contains(&ending(path)) {
        return Err(Problem::input(
            "this is a header; give a source that includes it, or give its build with -p",
        ));
    }
    let language = language(path, &text, given);
    let names_processor =
        given.iter().any(|word| PROCESSOR_OPTIONS.iter().any(|start| word.starts_with(start)));
    if processors.is_empty() && !names_processor {
        return Err(Problem::setting("to compile it, name a GPU with --device MI300X or --target gfx942"));
    }
    let compilers = match &compilation.compiler {
        Some(named) => vec![named.clone()],
        None if language == Language::Fortran => tools.fortran_compilers(),
        None => tools.c_compilers(language == Language::Hip),
    };
    let targets = if names_processor { &[] } else { processors };
    if language == Language::OpenCl && targets.len() > 1 {
        return Err(Problem::setting("OpenCL is compiled for one processor at a time; give one --target"));
    }
    let mut first_failure = None;
    for (options, meaning) in FALLBACKS {
        for compiler in &compilers {
            let mut arguments = language.options(path, targets);
            arguments.extend(options.iter().map(|&option| option.to_owned()).chain(given.iter().cloned()));
            arguments.extend(["-c".into(), as_argument(path)]);
            let line = Line {
                folder: real(Path::new(".")),
                environment: Vec::new(),
                program: compiler.clone(),
                arguments,
            };
            let mut entry = Entry::new(real(path), Ok(line));
            match driver::device_jobs(&entry, tools.llvm()) {
                Ok(_) if meaning.is_empty() => return Ok(entry),
                Ok(_) => {
                    entry.notes.push(NoteKind::Assumption.note(meaning));
                    return Ok(entry);
                }
                Err(failure) => _ = first_failure.get_or_insert(failure),
            }
        }
    }
    let missing = if language == Language::Fortran { "flang" } else { "clang" };
    Err(first_failure.unwrap_or_else(|| {
        Problem::tool(format!("no compiler was found: install ROCm or {missing}, or pass --compiler PROGRAM"))
    }))
}

/// A name that begins with a dash would be taken for an option.
fn as_argument(path: &Path) -> String {
    let name = path.display().to_string();
    if name.starts_with('-') { format!("./{name}") } else { name }
}

fn language(path: &Path, text: &[u8], given: &[String]) -> Language {
    let holds = |word: &str| memmem::find(text, word.as_bytes()).is_some();
    let is_asked = |option: &str| given.iter().any(|word| word == option);
    match ending(path) {
        _ if is_fortran(path) => Language::Fortran,
        _ if value_of(given, "-x") == Some("hip") || is_asked("-xhip") => Language::Hip,
        "hip" | "cu" => Language::Hip,
        "cl" => Language::OpenCl,
        _ if holds("omp target") => Language::OpenMp,
        _ if holds("__global__") => Language::Hip,
        ending if ending == "c" || is_asked("-fopenmp") => Language::OpenMp,
        _ => Language::Hip,
    }
}

impl Language {
    /// The user's own come after these, and so win. The level is hipcc's, or OpenCL's default.
    fn options(self, path: &Path, targets: &[Target]) -> Vec<String> {
        let mut options = match self {
            Self::Hip => words(["-x", "hip", "--cuda-device-only", "-O3"]),
            Self::OpenCl => words(["-x", "cl", &format!("--target={TRIPLE}")]),
            Self::OpenMp if ending(path) == "c" => words(["-x", "c", "-fopenmp", "-O3"]),
            Self::OpenMp | Self::Fortran => words(["-fopenmp", "-O3"]),
        };
        let option = if self == Self::OpenCl { "-mcpu" } else { "--offload-arch" };
        options.extend(targets.iter().map(|target| format!("{option}={target}")));
        options
    }
}

/// The folder of a database above the source, or in a `build…` folder beside one of those. It is only named.
fn nearby_database(file: &Path) -> Option<String> {
    for folder in file.ancestors().skip(1) {
        let inner = fs::read_dir(folder).into_iter().flatten().flatten();
        let builds = inner.filter(|entry| entry.file_name().to_string_lossy().starts_with("build"));
        let mut candidates: Vec<PathBuf> = builds.map(|entry| entry.path()).chain([folder.into()]).collect();
        candidates.sort();
        if let Some(build) = candidates.iter().find(|build| build.join(database::FILE_NAME).is_file()) {
            let name = shown(build);
            return Some(if name.is_empty() { ".".into() } else { name });
        }
        if folder.join(".git").exists() {
            break;
        }
    }
    None
}
