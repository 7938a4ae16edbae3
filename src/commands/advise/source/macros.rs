//! The macros that a source ends up with.

use rustc_hash::FxHashMap;

use super::file::words;

/// Macros can name each other in a ring.
const DEEPEST: usize = 6;

#[derive(Default)]
pub struct Macros(FxHashMap<String, Macro>);

struct Macro {
    parameters: Option<String>,
    body: String,
}

impl Macros {
    /// From what `-dM` prints.
    pub fn parse(listing: &str) -> Self {
        let mut macros = FxHashMap::default();
        for line in listing.lines().filter_map(|line| line.strip_prefix("#define ")) {
            let (head, body) = line.split_once(' ').unwrap_or((line, ""));
            let (name, parameters) = match head.split_once('(') {
                Some((name, parameters)) => (name, Some(parameters.to_owned())),
                None => (head, None),
            };
            macros.insert(name.to_owned(), Macro { parameters, body: body.to_owned() });
        }
        Self(macros)
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn takes(&self, name: &str, arguments: usize) -> bool {
        let parameters = self.0.get(name).and_then(|found| found.parameters.as_ref());
        parameters.is_some_and(|list| list.contains("...") || list.split(',').count() == arguments)
    }

    /// For one that takes no arguments.
    pub fn body(&self, name: &str) -> Option<&str> {
        let found = self.0.get(name)?;
        found.parameters.is_none().then_some(&found.body)
    }

    /// Whether `word` is one of `wanted`, or a macro that leads to one.
    pub fn leads_to(&self, word: &str, wanted: &[&str]) -> bool {
        let mut level = vec![word];
        for _ in 0..DEEPEST {
            if level.iter().any(|word| wanted.contains(word)) {
                return true;
            }
            level = level
                .iter()
                .filter_map(|word| self.0.get(*word))
                .flat_map(|found| words(&found.body))
                .collect();
            level.sort_unstable();
            level.dedup();
        }
        false
    }

    /// `word` with `new` in the place of any of `old`, for which the macros that lead there are written out.
    pub fn with_replaced(&self, word: &str, old: &[&str], new: &str) -> Option<String> {
        let mut text = word.to_owned();
        for _ in 0..DEEPEST {
            let Some(found) = words(&text).find(|word| self.leads_to(word, old)) else { return Some(text) };
            let replacement = if old.contains(&found) { new } else { self.body(found)? };
            let start = found.as_ptr().addr() - text.as_ptr().addr();
            text = [&text[..start], replacement, &text[start + found.len()..]].concat();
        }
        None
    }
}
