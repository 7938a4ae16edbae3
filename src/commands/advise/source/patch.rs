//! Changes to the text of files, which are only ever made to copies.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use similar::TextDiff;

use super::file::SourceFile;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Patch(BTreeMap<PathBuf, EditedFile>);

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
struct EditedFile {
    old: Arc<str>,
    replacements: BTreeSet<Replacement>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Replacement {
    start: usize,
    end: usize,
    text: String,
}

impl Patch {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn places(&self) -> usize {
        self.0.values().map(|edited| edited.replacements.len()).sum()
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.keys().map(PathBuf::as_path)
    }

    pub(super) fn replace(&mut self, file: &SourceFile, tokens: Range<usize>, text: impl Into<String>) {
        self.replace_bytes(file, file.bytes(tokens), text.into());
    }

    pub(super) fn insert_before(&mut self, file: &SourceFile, token: usize, text: impl Into<String>) {
        self.replace(file, token..token, text);
    }

    pub(super) fn insert_after(&mut self, file: &SourceFile, token: usize, text: impl Into<String>) {
        self.insert_at(file, file.bytes(token..token + 1).end, text);
    }

    pub(super) fn insert_at(&mut self, file: &SourceFile, byte: usize, text: impl Into<String>) {
        self.replace_bytes(file, byte..byte, text.into());
    }

    fn replace_bytes(&mut self, file: &SourceFile, bytes: Range<usize>, text: String) {
        if file.text[bytes.clone()] == text {
            return;
        }
        let edited = self.0.entry(file.path.clone()).or_default();
        edited.old = file.text.clone();
        edited.replacements.insert(Replacement { start: bytes.start, end: bytes.end, text });
    }

    /// Adds the changes of `other`, unless one of them is where this has another.
    pub fn join(&mut self, other: &Self) -> bool {
        for (path, theirs) in &other.0 {
            let Some(ours) = self.0.get(path) else { continue };
            let is_taken = |new: &Replacement| {
                ours.replacements.iter().any(|old| old != new && old.start < new.end && new.start < old.end)
            };
            if ours.old != theirs.old || theirs.replacements.iter().any(is_taken) {
                return false;
            }
        }
        for (path, theirs) in &other.0 {
            let ours = self.0.entry(path.clone()).or_insert_with(|| theirs.clone());
            ours.replacements.extend(theirs.replacements.iter().cloned());
        }
        true
    }

    /// Each file with its new text.
    pub fn files(&self) -> impl Iterator<Item = (&Path, String)> {
        self.0.iter().map(|(path, edited)| (path.as_path(), edited.new_text()))
    }

    /// Where the diff applies: in the current folder, or at the root if a file lies outside, as `patch` refuses `..`.
    pub fn folder(&self) -> PathBuf {
        match Path::new(".").canonicalize() {
            Ok(here) if self.paths().all(|path| path.starts_with(&here)) => here,
            _ => "/".into(),
        }
    }

    /// A unified diff for `patch -p1`.
    pub fn diff(&self) -> String {
        let folder = self.folder();
        let mut diff = String::new();
        for (path, edited) in &self.0 {
            let mut name = path.strip_prefix(&folder).unwrap_or(path).display().to_string();
            // A tab tells `patch` where such a name ends.
            if name.contains(' ') {
                name.push('\t');
            }
            let new = edited.new_text();
            let lines = TextDiff::from_lines(&*edited.old, &*new);
            diff += &lines.unified_diff().header(&format!("a/{name}"), &format!("b/{name}")).to_string();
        }
        diff
    }
}

impl EditedFile {
    fn new_text(&self) -> String {
        let mut text = String::new();
        let mut copied = 0;
        for replacement in &self.replacements {
            text += &self.old[copied..replacement.start.max(copied)];
            text += &replacement.text;
            copied = copied.max(replacement.end);
        }
        text + &self.old[copied..]
    }
}
