//! Lines of the source files that debug information names.

use std::ops::Range;
use std::path::Path;

use rustc_hash::FxHashMap;

use crate::output::terminal::escape_controls;
use crate::program::Location;

const LARGEST_SOURCE_FILE: u64 = 32 << 20;

#[derive(Default)]
pub struct Sources(FxHashMap<std::path::PathBuf, Vec<String>>);

impl Sources {
    /// The line at `location`, as it is, if the file is on this machine.
    pub fn line(&mut self, location: &Location) -> Option<&str> {
        // Sources often travel without the folder that they were built in.
        let as_built = Path::new(&*location.directory).join(&*location.file);
        let path = if as_built.exists() { as_built } else { (*location.file).into() };
        let lines = self.0.entry(path).or_insert_with_key(|path| read_lines(path).unwrap_or_default());
        lines.get((location.line as usize).checked_sub(1)?).map(String::as_str)
    }

    /// The line at `location` and the part of it to underline, if the file is on this machine.
    /// Where it has no column, that is the last word of `name`.
    pub fn excerpt(&mut self, location: &Location, name: &str) -> Option<(String, Range<usize>)> {
        let line = self.line(location)?;
        let span = at_column(line, location.column as usize)
            .or_else(|| at_name(line, name))
            .unwrap_or_else(|| whole(line));
        let [before, marked, after] =
            [&line[..span.start], &line[span.clone()], &line[span.end..]].map(harmless);
        let span = before.len()..before.len() + marked.len();
        Some((before + &marked + &after, span))
    }
}

/// Tabs stay, as they lay the line out.
fn harmless(text: &str) -> String {
    Vec::from_iter(text.split('\t').map(escape_controls)).join("\t")
}

fn read_lines(path: &Path) -> Option<Vec<String>> {
    path.metadata().ok().filter(|metadata| metadata.is_file() && metadata.len() <= LARGEST_SOURCE_FILE)?;
    let bytes = std::fs::read(path).ok()?;
    Some(String::from_utf8_lossy(&bytes).lines().map(str::to_owned).collect())
}

fn ends_word(character: char) -> bool {
    !character.is_alphanumeric() && character != '_'
}

/// The word at `column`, which counts bytes from 1.
fn at_column(line: &str, column: usize) -> Option<Range<usize>> {
    let start = column.checked_sub(1)?;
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
