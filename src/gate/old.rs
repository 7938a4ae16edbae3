//! Reads the side that a gate compares against: baselines, another build, or both.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::{Snapshot, baseline};
use crate::input::is_stream;
use crate::problem::Problem;
use crate::temporary;

/// Enough for the first line of a baseline, even below a long comment.
const HEAD_BYTES: u64 = 16 << 10;

#[derive(Default)]
pub struct Old {
    /// Every kernel of the baselines, unfiltered.
    pub recorded: Snapshot,
    pub baselines: Vec<PathBuf>,
    /// What is not a baseline and is left to the analysis.
    pub builds: Vec<PathBuf>,
    pub problems: Vec<Problem>,
    /// Builds that came through pipes, which can be read only once.
    copies: Vec<File>,
}

impl Old {
    /// Tells baselines from builds by their content, and reads the baselines.
    pub fn read(paths: &[PathBuf]) -> Self {
        let mut old = Self::default();
        for path in paths {
            let files = baselines_in(path).unwrap_or_else(|problem| {
                old.problems.push(problem);
                Some(Vec::new())
            });
            for file in files.unwrap_or_else(|| vec![path.clone()]) {
                if let Err(error) = old.add(&file) {
                    old.problems.push(Problem::new(file.display(), error));
                }
            }
        }
        old
    }

    fn add(&mut self, path: &Path) -> io::Result<()> {
        let is_stdin = is_stream(path);
        if !is_stdin && (path.is_dir() || (path.is_file() && !is_baseline(path))) {
            self.builds.push(path.into());
            return Ok(());
        }
        let mut bytes = Vec::new();
        if is_stdin {
            io::stdin().read_to_end(&mut bytes)
        } else {
            File::open(path)?.read_to_end(&mut bytes)
        }?;
        if baseline::resembles(&bytes[..bytes.len().min(HEAD_BYTES as usize)]) {
            self.recorded.absorb(baseline::parse(&bytes).map_err(io::Error::other)?);
            self.baselines.push(path.into());
        } else {
            let copy = temporary::holding(&bytes)?;
            self.builds.push(temporary::path_of(&copy));
            self.copies.push(copy);
        }
        Ok(())
    }
}

/// Whether `path` is a file that is meant as a baseline.
pub fn is_baseline(path: &Path) -> bool {
    let mut head = Vec::new();
    path.is_file()
        && File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head)).is_ok()
        && baseline::resembles(&head)
}

/// The files of a folder of baselines. A stray file among them may be one that is damaged.
fn baselines_in(folder: &Path) -> Result<Option<Vec<PathBuf>>, Problem> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let shown = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut files: Vec<PathBuf> = shown.map(|entry| entry.path()).collect();
    files.sort();
    let (baselines, others): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| is_baseline(file));
    match others.first() {
        _ if baselines.is_empty() => Ok(None),
        None => Ok(Some(baselines)),
        Some(stray) => Err(Problem::new(
            stray.display(),
            "this is no baseline, and a folder of them may hold nothing else; give --against either the baselines or the build",
        )),
    }
}
