//! The definitions of functions in a source, and their marks for inlining.

use std::ops::Range;

use super::file::{SourceFile, is_name};
use super::macros::Macros;
use super::patch::Patch;
use crate::program::Location;

const STATEMENTS: [&str; 6] = ["if", "for", "while", "switch", "constexpr", "catch"];
const QUALIFIERS: [&str; 4] = ["const", "noexcept", "override", "final"];
const ATTRIBUTES: [&str; 2] = ["__attribute__", "__launch_bounds__"];
const SPECIFIERS: [&str; 6] = ["static", "inline", "constexpr", "__device__", "__host__", "void"];
const ALWAYS_INLINE: [&str; 2] = ["always_inline", "__always_inline__"];
const NO_INLINE: [&str; 2] = ["noinline", "__noinline__"];

pub struct Definition<'a> {
    pub file: &'a SourceFile,
    /// All that comes before the body.
    pub head: Range<usize>,
    pub name: usize,
    pub body: Range<usize>,
}

impl<'a> Definition<'a> {
    pub fn all(file: &'a SourceFile) -> impl Iterator<Item = Self> {
        file.all().filter(|&token| file.word(token) == "{").filter_map(|open| Self::of_body(file, open))
    }

    /// `None` if a macro writes it.
    pub fn named(file: &'a SourceFile, name: &str, place: &Location) -> Option<Self> {
        Self::all(file).find(|found| found.name() == name && found.location().line == place.line)
    }

    pub fn around(file: &'a SourceFile, token: usize) -> Option<Self> {
        Self::all(file).find(|found| found.body.contains(&token))
    }

    fn of_body(file: &'a SourceFile, open: usize) -> Option<Self> {
        let mut token = open.checked_sub(1)?;
        loop {
            if file.word(token) == ")" {
                token = file.partner(token)?.checked_sub(1)?;
                if !ATTRIBUTES.contains(&file.word(token)) {
                    break;
                }
            } else if !QUALIFIERS.contains(&file.word(token)) && !file.is_directive(token) {
                return None;
            }
            token = token.checked_sub(1)?;
        }
        let mut start = token;
        while !matches!(file.word_before(start), "" | ";" | "{" | "}") {
            start -= 1;
        }
        let name = match file.word(token) {
            ">" => (start..token).find(|&name| file.past_template_arguments(name + 1) == Some(token + 1))?,
            _ => token,
        };
        if !is_name(file.word(name)) || STATEMENTS.contains(&file.word(name)) {
            return None;
        }
        Some(Self { file, head: start..open, name, body: open..file.partner(open)? })
    }

    pub fn name(&self) -> &'a str {
        self.file.word(self.name)
    }

    pub fn location(&self) -> Location {
        self.file.location(self.name).whole_line()
    }

    /// The first word before its name that is one of `wanted`, or a macro for one.
    pub fn mark(&self, wanted: &[&str], macros: &Macros) -> Option<usize> {
        (self.head.start..self.name).find(|&token| macros.leads_to(self.file.word(token), wanted))
    }

    pub fn is_kernel(&self, macros: &Macros) -> bool {
        self.mark(&["__global__", "global", "__kernel", "kernel"], macros).is_some()
    }

    pub fn is_also_for_host(&self, macros: &Macros) -> bool {
        self.mark(&["__host__", "host", "constexpr"], macros).is_some()
    }

    pub fn is_kept_from_inlining(&self, macros: &Macros) -> bool {
        self.mark(&NO_INLINE, macros).is_some()
    }

    /// The token before which an attribute can stand.
    pub fn place_for_attribute(&self) -> usize {
        let file = self.file;
        let mut token = self.head.start;
        let mut found = None;
        while token < self.name {
            if SPECIFIERS.contains(&file.word(token)) {
                found = Some(token);
            }
            token = file.past_template_arguments(token).unwrap_or(file.past(token));
        }
        found.unwrap_or_else(|| {
            let mut start = self.name;
            while start >= self.head.start + 3 && file.word(start - 1) == ":" && file.word(start - 2) == ":" {
                start -= 3;
            }
            start
        })
    }

    pub fn force_inlining(&self, macros: &Macros) -> Patch {
        self.marked(ALWAYS_INLINE[0], &NO_INLINE, macros)
    }

    pub fn forbid_inlining(&self, macros: &Macros) -> Patch {
        self.marked(NO_INLINE[0], &ALWAYS_INLINE, macros)
    }

    fn marked(&self, attribute: &str, opposites: &[&str], macros: &Macros) -> Patch {
        let file = self.file;
        let whole = format!("__attribute__(({attribute}))");
        let mut patch = Patch::default();
        let opposite = self.mark(opposites, macros);
        match opposite
            .and_then(|token| Some((token, macros.with_replaced(file.word(token), opposites, attribute)?)))
        {
            // HIP has `__noinline__` as a keyword too.
            Some((token, text))
                if text == attribute && !matches!(file.word_before(token), "(" | "," | ":") =>
            {
                patch.replace(file, token..token + 1, whole);
            }
            Some((token, text)) => patch.replace(file, token..token + 1, text),
            None => patch.insert_before(file, self.place_for_attribute(), whole + " "),
        }
        patch
    }
}
