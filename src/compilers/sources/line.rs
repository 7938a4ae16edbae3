//! A compile command as a build writes it: behind launchers, among other shell commands, and with response files.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::database::real;
use crate::compilers::folder::TemporaryFolder;
use crate::support::problem::Problem;

/// Programs that only pass a command on. They would cache the query or send it elsewhere, and may not be installed.
const LAUNCHERS: [&str; 7] = ["ccache", "sccache", "buildcache", "distcc", "icecc", "icerun", "gomacc"];
const SHELLS: [&str; 5] = ["sh", "bash", "dash", "zsh", "ksh"];
const SEPARATORS: [&str; 4] = ["&&", "||", ";", "|"];
/// Response files can name others, and so themselves.
const MOST_RESPONSE_FILES: usize = 256;
const LARGEST_RESPONSE_FILE: u64 = 16 << 20;

/// The driver's options whose next word is a file to write.
const OUTPUT_OPTIONS: [&str; 7] =
    ["-o", "--output", "-MF", "-MJ", "--serialize-diagnostics", "-serialize-diagnostics", "-dumpdir"];
/// How those begin that hold the file themselves. `-save-temps` also splits each job into stages.
const OUTPUT_PREFIXES: [&str; 9] = [
    "--output=",
    "-MF",
    "-MJ",
    "-Wp,-MD,",
    "-Wp,-MMD,",
    "-ftime-trace=",
    "-foptimization-record-file=",
    "-save-temps",
    "--save-temps",
];

#[derive(Debug, Clone)]
pub struct Line {
    pub folder: PathBuf,
    pub environment: Vec<(String, OsString)>,
    pub program: PathBuf,
    pub arguments: Vec<String>,
}

impl Line {
    /// Of several commands that a shell would run in turn, takes the one that names `file`.
    pub fn parse(words: &[String], folder: &Path, file: &Path) -> Result<Self, Problem> {
        let commands: Vec<&[String]> = words.split(|word| SEPARATORS.contains(&word.as_str())).collect();
        let names_file = |word: &String| Path::new(word).file_name() == file.file_name();
        let position = (commands.iter().position(|command| command.iter().any(names_file)))
            .or_else(|| commands.iter().position(|command| !matches!(first_word(command), "" | ":" | "cd")))
            .unwrap_or(0);
        let mut folder = folder.to_owned();
        for command in &commands[..position] {
            if let [cd, next] = command
                && cd == "cd"
            {
                folder.push(next);
            }
        }
        let (environment, rest) = without_launchers(commands[position]);
        let (program, arguments) =
            rest.split_first().ok_or_else(|| Problem::input("its command is empty"))?;
        let is_redirection = |word: &String| word.starts_with('>') || word.starts_with("2>");
        let arguments = arguments.split(is_redirection).next().unwrap_or_default();
        Ok(Self {
            environment,
            // A bare name is looked for on `PATH`.
            program: if program.contains('/') { folder.join(program) } else { program.into() },
            arguments: expanded(arguments, &folder),
            folder,
        })
    }

    pub fn has(&self, option: &str) -> bool {
        self.arguments.iter().any(|word| word == option)
    }

    /// As in `sh -c "clang …"`, where no added argument reaches the compiler.
    pub fn is_shell_string(&self) -> bool {
        let words: Vec<&str> =
            self.program.to_str().into_iter().chain(self.arguments.iter().map(String::as_str)).collect();
        let Some(shell) = words.iter().position(|word| SHELLS.contains(&file_name(word))) else {
            return false;
        };
        let mut options = words[shell + 1..].iter().take_while(|word| word.starts_with('-'));
        options.any(|option| !option.starts_with("--") && option.contains('c'))
    }

    /// Whether an option asks for device code. Paths and macros can name a GPU without that.
    pub fn names_gpu_option(&self) -> bool {
        const SIGNS: [&str; 6] =
            ["--offload-arch=", "--amdgpu-target=", "-mcpu=gfx", "-march=gfx", "=amdgcn-", "--hip-link"];
        let is_hipcc = self.program.file_name().is_some_and(|name| name == "hipcc");
        is_hipcc || self.arguments.iter().any(|word| SIGNS.iter().any(|sign| word.contains(sign)))
    }

    pub fn mentions_gpu(&self) -> bool {
        const SIGNS: [&str; 8] =
            ["hipcc", "amdclang", "amdflang", "amdgcn", "amdgpu", "-xhip", "-x hip", "=gfx"];
        let program = self.program.to_string_lossy();
        let mut words = self.arguments.iter().map(String::as_str).chain([&*program]);
        self.names_gpu_option()
            || words
                .any(|word| ["hip", "rocm"].contains(&word) || SIGNS.iter().any(|sign| word.contains(sign)))
    }

    pub fn output(&self) -> Option<PathBuf> {
        let separate = super::arguments::value_of(&self.arguments, "-o");
        let name = separate.or_else(|| self.arguments.iter().find_map(|word| joined_output(word)))?;
        Some(real(&self.folder.join(name)))
    }

    /// The arguments of a dry run. A wrapper that drops `-###` then builds for real, but into `scratch`.
    pub fn dry_run(&self, scratch: &TemporaryFolder, names_output: bool) -> Vec<String> {
        let end = self.arguments.iter().position(|word| word == "--").unwrap_or(self.arguments.len());
        let (options, files) = self.arguments.split_at(end);
        let mut kept = Vec::new();
        let mut words = options.iter();
        while let Some(word) = words.next() {
            if OUTPUT_OPTIONS.contains(&word.as_str()) {
                words.next();
            } else if joined_output(word).is_none()
                && !OUTPUT_PREFIXES.iter().any(|start| word.starts_with(start))
            {
                kept.push(word.clone());
            }
        }
        if self.has("-MD") || self.has("-MMD") {
            kept.extend(["-MF".into(), scratch.file("out.d")]);
        }
        if names_output {
            kept.extend(["-o".into(), scratch.file("out.o")]);
        }
        kept.push("-###".into());
        [&kept, files].concat()
    }
}

fn first_word(command: &[String]) -> &str {
    command.first().map_or("", String::as_str)
}

fn file_name(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word)
}

/// The file of `-ok.o`. Other options begin with `-o` too.
fn joined_output(word: &str) -> Option<&str> {
    word.strip_prefix("-o")
        .filter(|file| [".o", ".obj", ".bc", ".hsaco"].iter().any(|ending| file.ends_with(ending)))
}

/// Splits `NAME=value env NAME=value ccache program arguments` into the variables and the command.
fn without_launchers(mut words: &[String]) -> (Vec<(String, OsString)>, &[String]) {
    let mut environment = Vec::new();
    while let [word, rest @ ..] = words {
        let is_plain_env = file_name(word) == "env" && !first_word(rest).starts_with('-');
        let is_cmake_env = file_name(word) == "cmake" && rest.starts_with(&["-E".into(), "env".into()]);
        if let Some((name, value)) = assignment(word) {
            environment.push((name.to_owned(), value.into()));
        } else if is_cmake_env {
            words = &rest[2..];
            continue;
        } else if !is_plain_env && !LAUNCHERS.contains(&file_name(word)) {
            break;
        }
        words = rest;
    }
    (environment, words)
}

fn assignment(word: &str) -> Option<(&str, &str)> {
    word.split_once('=')
        .filter(|(name, _)| name.bytes().all(|letter| letter.is_ascii_alphanumeric() || letter == b'_'))
}

/// Puts the contents of each `@file` in its place. One that cannot be read is left to the compiler.
fn expanded(arguments: &[String], folder: &Path) -> Vec<String> {
    let mut pending: Vec<String> = arguments.iter().rev().cloned().collect();
    let mut words = Vec::new();
    let mut files_read = 0;
    while let Some(word) = pending.pop() {
        if files_read < MOST_RESPONSE_FILES
            && let Some(name) = word.strip_prefix('@')
            && let Some(contents) = response_file(&folder.join(name))
        {
            files_read += 1;
            pending.extend(contents.into_iter().rev());
        } else {
            words.push(word);
        }
    }
    words
}

fn response_file(path: &Path) -> Option<Vec<String>> {
    path.metadata().ok().filter(|file| file.is_file() && file.len() <= LARGEST_RESPONSE_FILE)?;
    shlex::split(&fs::read_to_string(path).ok()?)
}
