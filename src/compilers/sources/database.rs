//! `compile_commands.json`, as clang's documentation specifies it.

use std::path::{Path, PathBuf};
use std::{env, fs};

use path_clean::PathClean;
use serde::Deserialize;

use crate::ir::text::without_mark;
use crate::support::phrase::did_you_mean;
use crate::support::problem::{Problem, ProblemKind};

const FILE_NAME: &str = "compile_commands.json";
const LARGEST_FILE: u64 = 2 << 30;
/// Response files can name others, and so themselves.
const MOST_RESPONSE_FILES: usize = 256;
const LARGEST_RESPONSE_FILE: u64 = 16 << 20;

pub struct Database {
    pub name: String,
    pub entries: Vec<Entry>,
}

/// One compile command.
pub struct Entry {
    /// The source file as people know it: relative to the current folder, if it is within that.
    pub name: String,
    file: PathBuf,
    pub folder: PathBuf,
    /// The program and its arguments, or why the line could not be split.
    pub words: Result<Vec<String>, String>,
}

#[derive(Deserialize)]
struct Written {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

impl Database {
    /// `build` is the file, or the folder that holds it.
    pub fn read(build: &Path) -> Result<Self, Problem> {
        let path = if build.is_file() { build.to_owned() } else { build.join(FILE_NAME) };
        let problem = |cause: String| ProblemKind::Input.at(path.display(), cause);
        if path.metadata().is_ok_and(|file| file.len() > LARGEST_FILE || !file.is_file()) {
            return Err(problem("it is not a file of at most 2 GiB".into()));
        }
        let bytes = fs::read(&path).map_err(|error| {
            problem(format!(
                "cannot read it: {error}; CMake writes one under -DCMAKE_EXPORT_COMPILE_COMMANDS=ON"
            ))
        })?;
        let written: Vec<Written> = serde_json::from_slice(without_mark(&bytes))
            .map_err(|error| problem(format!("it is not a list of compile commands: {error}")))?;
        let home = real(path.parent().unwrap_or(build));
        let here = real(Path::new("."));
        let entries = written.into_iter().map(|entry| Entry::new(entry, &home, &here)).collect();
        Ok(Self { name: path.display().to_string(), entries })
    }

    /// The commands for a source file, or for all in a folder.
    pub fn entries_under(&self, path: &Path) -> Result<Vec<&Entry>, Problem> {
        let wanted = real(path);
        let found: Vec<&Entry> =
            self.entries.iter().filter(|entry| entry.file.starts_with(&wanted)).collect();
        if !found.is_empty() {
            return Ok(found);
        }
        let typed = path.display().to_string();
        let namesake = self.entries.iter().find(|entry| entry.file.file_name() == path.file_name());
        let hint = match namesake {
            Some(entry) => format!("; did you mean `{}`?", entry.name),
            None if path.is_file() => {
                "; with -p, give a source file that the build compiles, not a header".into()
            }
            None => did_you_mean(&typed, self.entries.iter().map(|entry| entry.name.as_str())),
        };
        Err(ProblemKind::Input.at(&typed, format!("{} has no command for it{hint}", self.name)))
    }
}

impl Entry {
    fn new(written: Written, home: &Path, here: &Path) -> Self {
        let folder = home.join(written.directory);
        let file = real(&folder.join(written.file));
        let words = match (written.arguments, written.command) {
            (Some(arguments), _) => Ok(arguments),
            (None, Some(command)) => {
                shlex::split(&command).ok_or("its command has a quote that is not closed")
            }
            (None, None) => Err("its entry has neither `arguments` nor `command`"),
        };
        let name = file.strip_prefix(here).unwrap_or(&file).display().to_string();
        Self { name, file, folder, words: words.map_err(String::from) }
    }

    /// Its words, with the contents of each `@file` in its place. One that cannot be read is left to the compiler.
    pub fn expanded_words(&self) -> Vec<String> {
        let mut pending: Vec<String> = self.words.iter().flatten().rev().cloned().collect();
        let (mut words, mut files_left) = (Vec::new(), MOST_RESPONSE_FILES);
        while let Some(word) = pending.pop() {
            match word.strip_prefix('@').filter(|_| files_left > 0).and_then(|file| self.response_file(file))
            {
                Some(contents) => {
                    files_left -= 1;
                    pending.extend(contents.into_iter().rev());
                }
                None => words.push(word),
            }
        }
        words
    }

    fn response_file(&self, name: &str) -> Option<Vec<String>> {
        let path = self.folder.join(name);
        path.metadata().ok().filter(|file| file.is_file() && file.len() <= LARGEST_RESPONSE_FILE)?;
        shlex::split(&fs::read_to_string(path).ok()?)
    }

    /// Whether the command looks like one for an AMD GPU, which is all there is to go by if its compiler fails.
    pub fn mentions_gpu(&self) -> bool {
        const SIGNS: [&str; 8] =
            ["hipcc", "amdclang", "amdflang", "--offload-arch", "amdgcn", "amdgpu", "-xhip", "=gfx"];
        let is_sign = |word: &String| word == "hip" || SIGNS.iter().any(|sign| word.contains(sign));
        self.words.is_err()
            || self.file.extension().is_some_and(|ending| ending == "hip")
            || self.expanded_words().iter().any(is_sign)
    }
}

/// An absolute path, through links if the file exists.
fn real(path: &Path) -> PathBuf {
    let absolute = env::current_dir().unwrap_or_default().join(path);
    absolute.canonicalize().unwrap_or_else(|_| absolute.clean())
}
