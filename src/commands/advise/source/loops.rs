//! The `for` loops of a source, and the edits that change how they are unrolled and scheduled.

use std::ops::Range;

use super::file::{SourceFile, is_name, words};
use super::macros::Macros;
use super::patch::Patch;
use crate::analysis::explain::edit::{BARRIER, unroll_pragma};
use crate::program::Location;

pub struct Loop<'a> {
    file: &'a SourceFile,
    keyword: usize,
    body: Range<usize>,
    /// The directive or macro before it that speaks of unrolling.
    pragma: Option<Range<usize>>,
}

impl<'a> Loop<'a> {
    pub fn within(file: &'a SourceFile, tokens: Range<usize>, macros: &Macros) -> impl Iterator<Item = Self> {
        tokens.filter_map(move |token| Self::at(file, token, macros))
    }

    pub fn at(file: &'a SourceFile, keyword: usize, macros: &Macros) -> Option<Self> {
        if file.word(keyword) != "for" {
            return None;
        }
        let start = file.partner(keyword + 1)? + 1;
        let body = start..statement_end(file, start)?;
        Some(Self { file, keyword, body, pragma: pragma_before(file, keyword, macros) })
    }

    pub fn location(&self) -> Location {
        self.file.location(self.keyword)
    }

    pub fn contains(&self, token: usize) -> bool {
        (self.keyword..self.body.end).contains(&token)
    }

    pub fn has_pragma(&self) -> bool {
        self.pragma.is_some()
    }

    /// Nothing may come between such a loop and its directive.
    pub fn is_openmps(&self) -> bool {
        let before = self.file.word_before(self.keyword);
        before.starts_with('#') && words(&before[1..]).take(2).eq(["pragma", "omp"])
    }

    /// The factor that its pragma states, which is 1 if that forbids unrolling.
    pub fn factor(&self) -> Option<u32> {
        let pragma = self.file.quote(self.pragma.clone()?);
        if pragma.contains("nounroll") || pragma.contains("disable") {
            return Some(1);
        }
        words(&pragma.replace(['#', '"'], " ")).find_map(|word| word.parse().ok())
    }

    /// Whether its counter indexes an array of the function, which stays in registers only if the loop is unrolled.
    pub fn indexes_own_array(&self, function: Range<usize>) -> bool {
        let file = self.file;
        let counter = (self.keyword..self.body.start).find(|&token| file.word(token + 1) == "=");
        let Some(counter) = counter.map(|token| file.word(token)) else { return false };
        let is_declared = |&token: &usize| {
            let before = file.word_before(token);
            file.word(token + 1) == "[" && is_name(before) && !matches!(before, "return" | "else")
        };
        let is_in_lds =
            |token: usize| (token.saturating_sub(3)..token).any(|mark| file.word(mark) == "__shared__");
        let declared = function.filter(is_declared).filter(|&token| !is_in_lds(token));
        let arrays = Vec::from_iter(declared.map(|token| file.word(token)));
        self.body.clone().filter(|&token| arrays.contains(&file.word(token))).any(|array| {
            let mut end = array + 1;
            while file.word(end) == "[" {
                end = file.past(end);
            }
            (array + 1..end).any(|token| file.word(token) == counter)
        })
    }

    pub fn unrolled_by(&self, factor: u32) -> Patch {
        let file = self.file;
        let directive = unroll_pragma(factor);
        let operator = format!("_Pragma(\"{}\")", directive.trim_start_matches("#pragma "));
        let mut patch = Patch::default();
        match (self.pragma.clone(), file.indentation(self.keyword)) {
            (Some(old), _) if file.is_directive(old.start) => patch.replace(file, old, directive),
            (Some(old), _) => patch.replace(file, old, operator),
            (None, Some(blanks)) => {
                patch.insert_before(file, self.keyword, format!("{directive}{}{blanks}", file.newline()));
            }
            (None, None) => patch.insert_before(file, self.keyword, operator + " "),
        }
        patch
    }

    /// With a barrier at the end of each round, across which the scheduler moves nothing.
    pub fn staged(&self) -> Patch {
        let file = self.file;
        let last = self.body.end - 1;
        let mut patch = Patch::default();
        if file.word(self.body.start) != "{" {
            patch.insert_after(file, self.body.start - 1, " {");
            patch.insert_after(file, last, format!(" {BARRIER}; }}"));
        } else if let Some(blanks) = file.indentation(last) {
            let inner = file.indentation(self.body.start + 1).and_then(|inner| inner.strip_prefix(blanks));
            let step = inner.filter(|step| !step.is_empty()).unwrap_or("  ");
            patch.insert_before(file, last, format!("{step}{BARRIER};{}{blanks}", file.newline()));
        } else {
            patch.insert_before(file, last, format!("{BARRIER}; "));
        }
        patch
    }
}

fn pragma_before(file: &SourceFile, keyword: usize, macros: &Macros) -> Option<Range<usize>> {
    let last = keyword.checked_sub(1)?;
    let start = if file.word(last) == ")" { file.partner(last)?.checked_sub(1)? } else { last };
    let is_pragma = if file.is_directive(start) {
        file.word(start).contains("pragma") && file.word(start).contains("unroll")
    } else {
        macros.leads_to(file.word(start), &["_Pragma"])
    };
    is_pragma.then_some(start..keyword)
}

/// The token after the statement that begins at `token`.
pub(super) fn statement_end(file: &SourceFile, mut token: usize) -> Option<usize> {
    loop {
        let word = file.word(token);
        if matches!(word, "" | "}") {
            return None;
        }
        let is_end = word == ";" || (word == "{" && file.word(file.past(token)) != ";");
        token = file.past(token);
        if is_end && file.word(token) != "else" {
            return Some(token);
        }
    }
}
