//! Reads the side that a gate compares against: baselines, another build, or both.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::{Snapshot, baseline};
use crate::analysis::Inputs;
use crate::containers::{Buffer, Contents, is_stream};
use crate::support::problem::{Problem, ProblemKind};

/// Enough for the first line of a baseline, even below a long comment.
const HEAD_BYTES: u64 = 16 << 10;

#[derive(Default)]
pub struct Old {
    /// Every kernel of the baselines, unfiltered.
    pub recorded: Snapshot,
    /// The file of each baseline, unless it came through a pipe or from memory.
    pub baselines: Vec<Option<PathBuf>>,
    pub problems: Vec<Problem>,
    build_paths: Vec<PathBuf>,
    /// Builds that came from memory, or through pipes, which can be read only once.
    build_buffers: Vec<Buffer<'static>>,
}

impl Old {
    /// Tells baselines from builds by their content, and reads the baselines.
    pub fn read(inputs: &Inputs<'_>) -> Self {
        let mut old = Self::default();
        for path in &inputs.paths {
            match baselines_in(path) {
                Ok(Some(files)) => files.iter().for_each(|file| old.add_path(file)),
                Ok(None) => old.add_path(path),
                Err(problem) => old.problems.push(problem),
            }
        }
        for Buffer { name, bytes, triton_metadata } in &inputs.buffers {
            let copy = Buffer::new(name, bytes.to_vec());
            old.add_buffer(Buffer { triton_metadata: triton_metadata.clone(), ..copy }, None);
        }
        old
    }

    /// What is not a baseline, and is left to the analysis.
    pub fn builds(&self) -> Inputs<'_> {
        let buffers = self.build_buffers.iter().map(|buffer| Buffer {
            triton_metadata: buffer.triton_metadata.clone(),
            ..Buffer::new(&buffer.name, &buffer.bytes[..])
        });
        Inputs { paths: self.build_paths.clone(), buffers: buffers.collect(), ..Inputs::default() }
    }

    fn add_path(&mut self, path: &Path) {
        let is_stdin = is_stream(path);
        if !is_stdin && (path.is_dir() || (path.is_file() && !is_baseline(path))) {
            self.build_paths.push(path.into());
            return;
        }
        let file = (!is_stdin && path.is_file()).then(|| path.to_owned());
        match Contents::open(path) {
            Ok(contents) => self.add_buffer(Buffer::new(path.display().to_string(), contents.to_vec()), file),
            Err(cause) => self.problems.push(cause.at(path.display())),
        }
    }

    fn add_buffer(&mut self, buffer: Buffer<'static>, file: Option<PathBuf>) {
        let bytes = &buffer.bytes;
        if !baseline::resembles(&bytes[..bytes.len().min(HEAD_BYTES as usize)]) {
            self.build_buffers.push(buffer);
            return;
        }
        match baseline::parse(bytes) {
            Ok(snapshot) => {
                self.recorded.absorb(snapshot);
                self.baselines.push(file);
            }
            Err(cause) => self.problems.push(ProblemKind::Input.at(buffer.name, cause)),
        }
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
        Some(stray) => Err(ProblemKind::Input.at(
            stray.display(),
            "this is no baseline, and a folder of them may hold nothing else; give --against either the baselines or the build",
        )),
    }
}
