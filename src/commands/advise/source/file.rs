//! A file of C or C++ as tokens, which is enough to find a declaration or a loop. The compiler judges what is made of it.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use crate::program::Location;

/// A comment, a whole directive, a literal, a word, or one other character.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let kinds = [
        r"//.*",
        r"/\*(?s:.*?)\*/",
        r"#(?:\\\r?\n|/\*(?s:.*?)\*/|[^\r\n])*",
        r#"R"\((?s:.*?)\)""#,
        r#""(?:\\(?s:.)|[^"\\\n])*""#,
        r"[0-9][0-9A-Za-z_.']*",
        r"'(?:\\.|[^'\\\n])*'",
        r"[0-9A-Za-z_]+",
        r"[^\s\\]",
    ];
    Regex::new(&kinds.join("|")).expect("the pattern is valid")
});

/// Its methods take and give the positions of tokens.
pub struct SourceFile {
    /// With no links in it.
    pub path: PathBuf,
    pub text: Arc<str>,
    /// How debug information names it.
    place: Location,
    tokens: Vec<Token>,
}

struct Token {
    bytes: Range<usize>,
    /// As the compiler counts, which `#line` can change.
    line: u32,
    column: u32,
    /// For a bracket, the other of its pair.
    partner: Option<usize>,
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    TOKEN.find_iter(text).map(|found| found.as_str()).filter(|word| !is_comment(word))
}

pub fn is_name(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
}

fn is_comment(word: &str) -> bool {
    word.starts_with("//") || word.starts_with("/*")
}

/// The number that `#line` gives the next line.
fn renumbering(word: &str) -> Option<u32> {
    word.strip_prefix('#')?.trim_start().trim_start_matches("line").split_whitespace().next()?.parse().ok()
}

fn tokens(text: &str, bytes: Range<usize>) -> Vec<Token> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut unclosed: Vec<usize> = Vec::new();
    let mut line = 1u32;
    let mut line_start = bytes.start;
    let mut counted = bytes.start;
    let mut next_line = None;
    for found in TOKEN.find_iter(&text[bytes.clone()]) {
        let start = bytes.start + found.start();
        for newline in memchr::memchr_iter(b'\n', &text.as_bytes()[counted..start]) {
            line = next_line.take().unwrap_or(line.saturating_add(1));
            line_start = counted + newline + 1;
        }
        counted = start;
        let word = found.as_str();
        if is_comment(word) {
            continue;
        }
        next_line = renumbering(word);
        let position = tokens.len();
        let innermost = unclosed.last().map_or("", |&open| &text[tokens[open].bytes.clone()]);
        let mut partner = None;
        match (innermost, word) {
            (_, "(" | "[" | "{") => unclosed.push(position),
            ("(", ")") | ("[", "]") | ("{", "}") => partner = unclosed.pop(),
            _ => {}
        }
        if let Some(open) = partner {
            tokens[open].partner = Some(position);
        }
        let column = (start - line_start + 1) as u32;
        tokens.push(Token { bytes: start..start + word.len(), line, column, partner });
    }
    tokens
}

impl SourceFile {
    pub fn new(path: PathBuf, text: &str, place: Location) -> Self {
        Self { path, tokens: tokens(text, 0..text.len()), text: text.into(), place }
    }

    /// The words of a directive, which is otherwise one token.
    pub fn within_directive(&self, token: usize) -> Self {
        let Range { start, end } = self.bytes(token..token + 1);
        let tokens = tokens(&self.text, start + 1..end);
        Self { path: self.path.clone(), text: self.text.clone(), place: self.place.clone(), tokens }
    }

    pub fn all(&self) -> Range<usize> {
        0..self.tokens.len()
    }

    /// Empty past the end.
    pub fn word(&self, token: usize) -> &str {
        self.tokens.get(token).map_or("", |token| &self.text[token.bytes.clone()])
    }

    pub fn word_before(&self, token: usize) -> &str {
        token.checked_sub(1).map_or("", |before| self.word(before))
    }

    pub fn is_directive(&self, token: usize) -> bool {
        self.word(token).starts_with('#')
    }

    pub fn partner(&self, token: usize) -> Option<usize> {
        self.tokens.get(token)?.partner
    }

    /// No tokens stand for the place before the first of them.
    pub fn bytes(&self, tokens: Range<usize>) -> Range<usize> {
        let start = self.tokens.get(tokens.start).map_or(self.text.len(), |token| token.bytes.start);
        start..self.tokens.get(tokens).and_then(<[Token]>::last).map_or(start, |token| token.bytes.end)
    }

    /// On one line.
    pub fn quote(&self, tokens: Range<usize>) -> String {
        Vec::from_iter(self.text[self.bytes(tokens)].split_whitespace()).join(" ")
    }

    pub fn location(&self, token: usize) -> Location {
        let (line, column) = self.tokens.get(token).map_or((0, 0), |token| (token.line, token.column));
        Location { line, column, ..self.place.clone() }
    }

    pub fn on_line(&self, line: u32) -> impl Iterator<Item = usize> {
        self.all().filter(move |&token| self.tokens[token].line == line)
    }

    /// The first code at or after the column.
    pub fn token_at(&self, location: &Location) -> Option<usize> {
        self.on_line(location.line)
            .find(|&token| !self.is_directive(token) && self.tokens[token].column >= location.column)
    }

    /// The blanks before a token, if nothing else is before it on its line.
    pub fn indentation(&self, token: usize) -> Option<&str> {
        let line = self.text[..self.bytes(token..token).start].rsplit('\n').next()?;
        line.trim().is_empty().then_some(line)
    }

    /// Where its line ends, if no more than a `//` comment follows it there.
    pub fn end_of_line(&self, token: usize) -> Option<usize> {
        let end = self.bytes(token..token + 1).end;
        let rest = self.text[end..].lines().next()?;
        let is_last = rest.trim().is_empty() || (rest.trim().starts_with("//") && !rest.ends_with('\\'));
        is_last.then_some(end + rest.len())
    }

    pub fn has_blank_line_after(&self, token: usize) -> bool {
        let end = self.bytes(token..token + 1).end;
        self.text[end..].lines().nth(1).is_some_and(|line| line.trim().is_empty())
    }

    pub fn newline(&self) -> &'static str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }

    /// The token after this one, or after the brackets that it opens.
    pub fn past(&self, token: usize) -> usize {
        self.partner(token).unwrap_or(token).max(token) + 1
    }

    /// What commas divide within the parentheses that begin at `open`.
    pub fn arguments(&self, open: usize) -> Option<Vec<Range<usize>>> {
        if self.word(open) != "(" {
            return None;
        }
        Some(self.divided(open + 1..self.partner(open)?))
    }

    pub fn divided(&self, tokens: Range<usize>) -> Vec<Range<usize>> {
        let mut parts = Vec::new();
        let mut start = tokens.start;
        let mut token = start;
        while token < tokens.end {
            if self.word(token) == "," {
                parts.push(start..token);
                start = token + 1;
            }
            token = self.past_template_arguments(token).unwrap_or(self.past(token));
        }
        parts.push(start.min(tokens.end)..tokens.end);
        parts
    }

    /// For a `<` that a `>` closes, with nothing between that only an expression has.
    pub fn past_template_arguments(&self, open: usize) -> Option<usize> {
        if self.word(open) != "<" || !is_name(self.word_before(open)) {
            return None;
        }
        let mut depth = 0;
        let mut token = open;
        loop {
            match self.word(token) {
                "<" if self.word(token + 1) == "<" => return None,
                "<" => depth += 1,
                ">" if depth == 1 => return Some(token + 1),
                ">" => depth -= 1,
                "" | ";" | ")" | "}" | "?" => return None,
                _ => {}
            }
            token = self.past(token);
        }
    }
}
