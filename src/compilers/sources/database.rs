//! `compile_commands.json`, as clang's documentation specifies it.

use std::path::{Path, PathBuf};
use std::{env, fs};

use path_clean::PathClean;
use serde::Deserialize;

use super::line::Line;
use crate::support::note::Note;
use crate::support::problem::Problem;
use crate::support::text::without_byte_order_mark;

pub const FILE_NAME: &str = "compile_commands.json";
const LARGEST_FILE: u64 = 2 << 30;
/// Ninja lists link lines too, under their first input.
const LINKED_ENDINGS: [&str; 5] = ["o", "obj", "a", "so", "lib"];

pub struct Database {
    pub name: String,
    pub entries: Vec<Entry>,
}

/// One command of a build.
pub struct Entry {
    /// The source file as people know it: relative to the current folder, if it is within that.
    pub name: String,
    pub file: PathBuf,
    /// The object that it writes.
    pub output: Option<PathBuf>,
    pub line: Result<Line, Problem>,
    /// For a command that was made up here, what it assumes.
    pub notes: Vec<Note>,
}

#[derive(Deserialize)]
struct Written {
    directory: PathBuf,
    file: PathBuf,
    output: Option<PathBuf>,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

impl Database {
    /// `build` is the file, or the folder that holds it.
    pub fn read(build: &Path) -> Result<Self, Problem> {
        let path = if build.is_file() { build.to_owned() } else { build.join(FILE_NAME) };
        let written = read_entries(&path).map_err(|problem| problem.at(path.display()))?;
        let home = real(path.parent().unwrap_or(build));
        let entries = written.into_iter().map(|entry| Entry::of_written(entry, &home)).collect();
        Ok(Self { name: path.display().to_string(), entries })
    }
}

fn read_entries(path: &Path) -> Result<Vec<Written>, Problem> {
    if path.metadata().is_ok_and(|file| file.len() > LARGEST_FILE || !file.is_file()) {
        return Err(Problem::input("it is not a file of at most 2 GiB"));
    }
    let bytes = fs::read(path).map_err(|error| {
        Problem::input(format!(
            "cannot read it: {error}; CMake writes one under -DCMAKE_EXPORT_COMPILE_COMMANDS=ON"
        ))
    })?;
    serde_json::from_slice(without_byte_order_mark(&bytes))
        .map_err(|error| Problem::input(format!("it is not a list of compile commands: {error}")))
}

impl Entry {
    pub fn new(file: PathBuf, line: Result<Line, Problem>) -> Self {
        let output = line.as_ref().ok().and_then(Line::output);
        Self { name: shown(&file), file, output, line, notes: Vec::new() }
    }

    fn of_written(written: Written, home: &Path) -> Self {
        let folder = home.join(written.directory);
        let file = real(&folder.join(written.file));
        let words = match (written.arguments, written.command) {
            (Some(arguments), _) => Ok(arguments),
            (None, Some(command)) => shlex::split(&command)
                .ok_or_else(|| Problem::input("its command has a quote that is not closed")),
            (None, None) => Err(Problem::input("its entry has neither `arguments` nor `command`")),
        };
        let line = words.and_then(|words| Line::parse(&words, &folder, &file));
        let mut entry = Self::new(file, line);
        if entry.output.is_none() {
            entry.output = written.output.map(|output| real(&folder.join(output)));
        }
        entry
    }

    pub fn is_link_line(&self) -> bool {
        self.file.extension().is_some_and(|ending| LINKED_ENDINGS.iter().any(|linked| ending == *linked))
    }

    /// Ninja also lists a build's own steps, such as generators, which must not be run.
    pub fn is_compile(&self) -> bool {
        let Ok(line) = &self.line else { return true };
        let has_stage = line.has("-c") || line.has("-S");
        let is_also_linked =
            line.names_gpu_option() || (line.has("-o") && super::lone::is_source(&self.file));
        !self.is_link_line() && (has_stage || is_also_linked)
    }

    /// Whether the command looks like one for an AMD GPU, which is all there is to go by if it yields no job.
    pub fn mentions_gpu(&self) -> bool {
        let Ok(line) = &self.line else { return true };
        line.mentions_gpu() || self.file.extension().is_some_and(|ending| ending == "hip")
    }
}

/// An absolute path, through links if the file exists.
pub fn real(path: &Path) -> PathBuf {
    let absolute = env::current_dir().unwrap_or_default().join(path);
    absolute.canonicalize().unwrap_or_else(|_| absolute.clean())
}

/// Relative to the current folder, if it is within that.
pub fn shown(path: &Path) -> String {
    let here = env::current_dir().unwrap_or_default();
    path.strip_prefix(here).unwrap_or(path).display().to_string()
}
