//! Lines of the source files that debug information names.

use std::ops::Range;
use std::path::Path;

use rustc_hash::FxHashMap;

use crate::program::Location;

const LARGEST_SOURCE_FILE: u64 = 32 << 20;

#[derive(Default)]
pub struct Sources(FxHashMap<std::path::PathBuf, Vec<String>>);

impl Sources {
    /// The line at `location` and the part of it to underline, if the file is on this machine.
    pub fn excerpt(&mut self, location: &Location) -> Option<(&str, Range<usize>)> {
        // Sources often travel without the folder that they were built in.
        let as_built = Path::new(&*location.directory).join(&*location.file);
        let path = if as_built.exists() { as_built } else { (*location.file).into() };
        let lines = self.0.entry(path).or_insert_with_key(|path| read_lines(path).unwrap_or_default());
        let line = lines.get((location.line as usize).checked_sub(1)?)?;
        Some((line, underlined(line, location.column as usize)))
    }
}

fn read_lines(path: &Path) -> Option<Vec<String>> {
    path.metadata().ok().filter(|metadata| metadata.is_file() && metadata.len() <= LARGEST_SOURCE_FILE)?;
    let bytes = std::fs::read(path).ok()?;
    Some(String::from_utf8_lossy(&bytes).lines().map(str::to_owned).collect())
}

/// The word at `column`, which counts bytes from 1. Without a column, the whole line.
fn underlined(line: &str, column: usize) -> Range<usize> {
    let Some((start, rest)) = column.checked_sub(1).and_then(|start| Some((start, line.get(start..)?)))
    else {
        let start = line.len() - line.trim_start().len();
        return start..line.trim_end().len().max(start);
    };
    let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
    start..start + word.max(rest.chars().next().map_or(0, char::len_utf8))
}
