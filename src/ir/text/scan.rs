//! Finding one's way in IR text without parsing it.

use std::ops::Range;

use regex::bytes::{Captures, Regex};

/// A pattern that is not matched within strings or comments, when given to [`matches`].
pub fn pattern(wanted: &str) -> Regex {
    Regex::new(&format!(r#"(?x-u) (?<wanted> {wanted} ) | "[^"]*" | ;[^\n]*"#)).expect("the pattern is valid")
}

pub fn matches<'t>(pattern: &Regex, text: &'t [u8]) -> impl Iterator<Item = Captures<'t>> {
    pattern.captures_iter(text).filter(|found| found.name("wanted").is_some())
}

/// The position of the first of `stops` from `start` that is outside strings, comments and further brackets.
pub fn find_outside_brackets(text: &[u8], start: usize, stops: &[u8]) -> Option<usize> {
    let mut depth = 0_usize;
    let mut at = start;
    loop {
        match *text.get(at)? {
            byte if depth == 0 && stops.contains(&byte) => return Some(at),
            b'"' => at += 1 + memchr::memchr(b'"', &text[at + 1..])?,
            b';' => at += memchr::memchr(b'\n', &text[at..])?,
            b'(' | b'{' | b'[' => depth += 1,
            b')' | b'}' | b']' => depth = depth.checked_sub(1)?,
            _ => {}
        }
        at += 1;
    }
}

/// Replacements for parts of a text, given in order.
pub struct Edits<'t> {
    text: &'t [u8],
    edited: Vec<u8>,
    copied: usize,
}

impl<'t> Edits<'t> {
    pub fn of(text: &'t [u8]) -> Self {
        Self { text, edited: Vec::new(), copied: 0 }
    }

    /// Whether `position` lies before the end of a part that has been replaced.
    pub fn has_passed(&self, position: usize) -> bool {
        position < self.copied
    }

    /// Line breaks in the part stay, so that line numbers do not change.
    pub fn replace(&mut self, part: Range<usize>, replacement: &[u8]) {
        if self.has_passed(part.start) {
            return;
        }
        let breaks = |text: &[u8]| memchr::memchr_iter(b'\n', text).count();
        let lost = breaks(&self.text[part.clone()]).saturating_sub(breaks(replacement));
        self.edited.extend_from_slice(&self.text[self.copied..part.start]);
        self.edited.extend_from_slice(replacement);
        self.edited.extend(std::iter::repeat_n(b'\n', lost));
        self.copied = part.end;
    }

    /// `None` if nothing was replaced.
    pub fn finish(mut self) -> Option<Vec<u8>> {
        if self.copied == 0 {
            return None;
        }
        self.edited.extend_from_slice(&self.text[self.copied..]);
        Some(self.edited)
    }
}
