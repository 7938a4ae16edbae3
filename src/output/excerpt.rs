//! Lines of the source files that debug information names.
//!
//! An input can name any path, and what is shown ends up in logs and on shared pages. So text comes only from the project.

use std::ops::Range;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use sha2::Digest;

use crate::analysis::Report;
use crate::output::terminal::escape_controls;
use crate::program::Location;
use crate::support::number::hexadecimal;
use crate::support::project;

const LARGEST_SOURCE_FILE: u64 = 32 << 20;

/// Why the text of a file is not shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Withheld {
    Missing,
    OutsideProject,
    /// It does not have the checksum that the compiler recorded.
    Changed,
}

impl Withheld {
    /// What to say in place of the text. A file that is simply not here needs no words.
    pub fn remark(self) -> Option<&'static str> {
        match self {
            Self::Missing => None,
            Self::OutsideProject => {
                Some("the file lies outside the project; `--source-root` allows its text")
            }
            Self::Changed => Some("the file has changed since it was compiled, so its text is not shown"),
        }
    }
}

type Lines = Vec<Vec<u8>>;

pub struct Sources {
    /// The repository, or else the current folder. Like the others, it has no links in its path.
    project: Option<PathBuf>,
    /// The folders and files that the user named.
    named: Vec<PathBuf>,
    /// By the location of no line.
    files: FxHashMap<Location, Result<Lines, Withheld>>,
}

impl Sources {
    pub fn of(report: &Report) -> Self {
        let named = report.source_roots.iter().filter_map(|root| root.canonicalize().ok()).collect();
        Self { project: project::root(), named, files: FxHashMap::default() }
    }

    /// Why the file of `location` is not shown, if it is not.
    pub fn withheld(&mut self, location: &Location) -> Option<Withheld> {
        self.bytes(location).err()
    }

    pub fn line(&mut self, location: &Location) -> Option<String> {
        Some(String::from_utf8_lossy(self.bytes(location).ok()?).into_owned())
    }

    /// The line at `location` and the part of it to underline. Where it has no column, that is the last word of `name`.
    pub fn excerpt(&mut self, location: &Location, name: &str) -> Result<(String, Range<usize>), Withheld> {
        let bytes = self.bytes(location)?;
        let line = String::from_utf8_lossy(bytes);
        let span = at_column(bytes, &line, location.column as usize)
            .or_else(|| at_name(&line, name))
            .unwrap_or_else(|| whole(&line));
        let [before, marked, after] =
            [&line[..span.start], &line[span.clone()], &line[span.end..]].map(harmless);
        let span = before.len()..before.len() + marked.len();
        Ok((before + &marked + &after, span))
    }

    fn bytes(&mut self, location: &Location) -> Result<&[u8], Withheld> {
        let file = Location { line: 0, ..location.whole_line() };
        if !self.files.contains_key(&file) {
            self.files.insert(file.clone(), self.find(&file));
        }
        let lines = self.files[&file].as_ref().map_err(|&reason| reason)?;
        let line = (location.line as usize).checked_sub(1).and_then(|index| lines.get(index));
        line.map(Vec::as_slice).ok_or(Withheld::Missing)
    }

    /// Sources often travel without the folder that they were built in, so the project is tried after that.
    fn find(&self, file: &Location) -> Result<Lines, Withheld> {
        let folders = [Path::new(&*file.directory), Path::new(".")];
        let mut reason = Withheld::Missing;
        for folder in folders.into_iter().chain(self.named.iter().map(PathBuf::as_path)) {
            match self.read(&folder.join(&*file.file), file.checksum.as_deref()) {
                Ok(lines) => return Ok(lines),
                Err(other) => reason = reason.max(other),
            }
        }
        Err(reason)
    }

    fn read(&self, path: &Path, checksum: Option<&str>) -> Result<Lines, Withheld> {
        let path = path.canonicalize().map_err(|_| Withheld::Missing)?;
        if !project::may_show(&path, self.project.iter().chain(&self.named)) {
            return Err(Withheld::OutsideProject);
        }
        let size = path.metadata().map_or(0, |metadata| if metadata.is_file() { metadata.len() } else { 0 });
        if !(1..=LARGEST_SOURCE_FILE).contains(&size) {
            return Err(Withheld::Missing);
        }
        let bytes = std::fs::read(path).map_err(|_| Withheld::Missing)?;
        if checksum.is_some_and(|checksum| !has_checksum(&bytes, checksum)) {
            return Err(Withheld::Changed);
        }
        Ok(lines(&bytes))
    }
}

/// The length of a checksum, in hexadecimal digits, tells its kind.
fn has_checksum(bytes: &[u8], checksum: &str) -> bool {
    let digest = match checksum.len() {
        32 => md5::Md5::digest(bytes).to_vec(),
        40 => sha1::Sha1::digest(bytes).to_vec(),
        _ => sha2::Sha256::digest(bytes).to_vec(),
    };
    hexadecimal(&digest).eq_ignore_ascii_case(checksum)
}

/// As clang counts them: a line ends at `\n`, `\r\n` or a lone `\r`.
fn lines(bytes: &[u8]) -> Lines {
    let lines = bytes.split(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line));
    lines.flat_map(|line| line.split(|&byte| byte == b'\r')).map(<[u8]>::to_vec).collect()
}

/// Tabs stay, as they lay the line out.
fn harmless(text: &str) -> String {
    Vec::from_iter(text.split('\t').map(escape_controls)).join("\t")
}

fn ends_word(character: char) -> bool {
    !character.is_alphanumeric() && character != '_'
}

/// The word at `column`, which counts the file's `bytes` from 1. In `line`, each that is not UTF-8 takes three.
fn at_column(bytes: &[u8], line: &str, column: usize) -> Option<Range<usize>> {
    let start = String::from_utf8_lossy(bytes.get(..column.checked_sub(1)?)?).len();
    let rest = line.get(start..)?;
    Some(start..start + rest.find(ends_word).unwrap_or(rest.len()).max(rest.chars().next()?.len_utf8()))
}

fn at_name(line: &str, name: &str) -> Option<Range<usize>> {
    let word = name.rsplit(ends_word).find(|word| !word.is_empty())?;
    let mut spans = line.match_indices(word).map(|(start, _)| start..start + word.len());
    spans.find(|span| {
        line[..span.start].chars().next_back().is_none_or(ends_word)
            && line[span.end..].chars().next().is_none_or(ends_word)
    })
}

fn whole(line: &str) -> Range<usize> {
    let start = line.len() - line.trim_start().len();
    start..line.trim_end().len().max(start)
}
