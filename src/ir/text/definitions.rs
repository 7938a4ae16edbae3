//! Finds the functions that IR text defines.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::scan::{self, Edits, find_outside_brackets};

/// Names come first, so that `@define` is not taken for the keyword.
static WORD: LazyLock<Regex> = LazyLock::new(|| scan::pattern(r"[%@!\#$]?[-\w.$]+:?"));

/// What the grammar has between a function's parameters and its attributes.
static BEFORE_ATTRIBUTES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)\A(?:\s*(?:local_)?unnamed_addr\b)?(?:\s*addrspace\s*\([^)]*\))?")
        .expect("the pattern is valid")
});

static LOCAL_LINKAGE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\A\s+(?:internal|private)\b").expect("the pattern is valid"));

pub struct Definition<'t> {
    /// From `define` to the name: its linkage, calling convention and result.
    pub prefix: Range<usize>,
    /// Without quotes, and with its escapes as they are written.
    pub name: &'t [u8],
    /// Its attributes, and whatever else comes before its body.
    pub attributes: Range<usize>,
    /// Without the braces.
    pub body: Range<usize>,
}

/// In order. They end early at one that is not understood.
pub fn definitions(text: &[u8]) -> impl Iterator<Item = Definition<'_>> {
    let mut position = 0;
    std::iter::from_fn(move || {
        let keyword = scan::matches(&WORD, &text[position..]).find(|word| &word[0] == b"define")?;
        let after_keyword = position + keyword.get(0)?.end();
        let name = find_outside_brackets(text, after_keyword, b"@")? + 1;
        let prefix = after_keyword..name;
        let parameters = find_outside_brackets(text, name, b"(")?;
        let after = find_outside_brackets(text, parameters + 1, b")")? + 1;
        let start = after + BEFORE_ATTRIBUTES.find(&text[after..])?.end();
        let opening = find_outside_brackets(text, start, b"{")?;
        position = find_outside_brackets(text, opening + 1, b"}")?;
        let name = text[name..parameters].trim_ascii();
        let name = name.strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\"")).unwrap_or(name);
        Some(Definition { prefix, name, attributes: start..opening, body: opening + 1..position })
    })
}

/// Leaves nothing to compile in the functions that `is_dropped` names. `None` if there are none.
pub fn without_bodies(text: &[u8], is_dropped: impl Fn(&[u8]) -> bool) -> Option<Vec<u8>> {
    let mut edits = Edits::of(text);
    for definition in definitions(text).filter(|definition| is_dropped(definition.name)) {
        // LLVM 19 and older crash on a local function that has lost its last caller.
        if let Some(linkage) = LOCAL_LINKAGE.find(&text[definition.prefix.clone()]) {
            edits.replace(definition.prefix.start..definition.prefix.start + linkage.end(), b"");
        }
        edits.replace(definition.body, b" unreachable ");
    }
    edits.finish()
}
