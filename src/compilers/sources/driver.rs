//! Asks a compiler's driver which jobs a command stands for.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::database::Entry;
use super::job::DeviceJob;
use crate::compilers::toolchain;
use crate::compilers::worker::{Invocation, Llvm};
use crate::support::temporary;

/// Programs that only pass a command on. They would cache the query or send it elsewhere, and may not be installed.
const LAUNCHERS: [&str; 7] = ["ccache", "sccache", "buildcache", "distcc", "icecc", "icerun", "gomacc"];

/// The jobs of the command that compile for an AMD GPU.
pub fn device_jobs(entry: &Entry, llvm: &dyn Llvm) -> Result<Vec<DeviceJob>, String> {
    let words = without_saved_stages(entry)?;
    let (mut environment, rest) = leading_assignments(&words);
    let mut rest = rest.iter().skip_while(|word| is_launcher(word));
    let program = program_path(rest.next().ok_or("its command is empty")?, &entry.folder);
    if !entry.folder.is_dir() {
        return Err(format!("its command runs in {}, which is not a folder here", entry.folder.display()));
    }
    // Some drivers make temporary files even for a dry run, and leave them.
    let scratch = tempfile::tempdir_in(temporary::folder())
        .map_err(|error| format!("cannot make a temporary folder: {error}"))?;
    environment.extend([("TMPDIR".into(), scratch.path().into()), ("CCACHE_DISABLE".into(), "1".into())]);
    let arguments = rest.cloned().chain(["-###".to_owned()]);
    let invocation = Invocation {
        folder: Some(entry.folder.clone()),
        environment,
        is_query: true,
        ..Invocation::new(&program, arguments, &[])
    };
    let (stdout, stderr) = toolchain::run(invocation, llvm).map_err(|failure| failure.message)?;
    // Up to LLVM 17 a dry run succeeds after an error.
    if let Some(error) = stderr.lines().find(|line| !line.starts_with(' ') && line.contains(" error: ")) {
        return Err(format!("{} failed: {error}", program.display()));
    }
    let said = stderr + &String::from_utf8_lossy(&stdout);
    let lines = said.lines().filter(|line| line.starts_with(" \"")).filter_map(shlex::split);
    DeviceJob::among(&lines.collect::<Vec<_>>(), &entry.folder)
}

/// `-save-temps` splits each job into stages that pass files to one another.
fn without_saved_stages(entry: &Entry) -> Result<Vec<String>, String> {
    let saves_stages = |word: &String| word.trim_start_matches('-').starts_with("save-temps");
    let (written, mut expanded) = (entry.words.clone()?, entry.expanded_words());
    if !expanded.iter().any(saves_stages) {
        return Ok(written);
    }
    expanded.retain(|word| !saves_stages(word));
    Ok(expanded)
}

/// Splits `NAME=value … program arguments` as a shell does.
fn leading_assignments(words: &[String]) -> (Vec<(String, OsString)>, &[String]) {
    let assignment = |word: &String| {
        let (name, value) = word.split_once('=')?;
        let is_name = name.bytes().all(|letter| letter.is_ascii_alphanumeric() || letter == b'_');
        is_name.then(|| (name.to_owned(), value.into()))
    };
    let assignments: Vec<_> = words.iter().map_while(assignment).collect();
    let rest = &words[assignments.len()..];
    (assignments, rest)
}

fn is_launcher(word: &str) -> bool {
    Path::new(word).file_name().is_some_and(|name| LAUNCHERS.iter().any(|launcher| name == *launcher))
}

/// A bare name is looked for on `PATH`. Any other is relative to the command's folder.
fn program_path(word: &str, folder: &Path) -> PathBuf {
    if word.contains('/') { folder.join(word) } else { word.into() }
}
