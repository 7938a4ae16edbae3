//! Replaces attributes of functions in IR text.

use std::sync::LazyLock;

use regex::bytes::Regex;
use rustc_hash::FxHashMap;

use super::definitions::definitions;
use super::scan::Edits;

static GROUP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m-u)^\s*attributes\s+#(\d+)\s*=\s*\{(.*)\}").expect("the pattern is valid")
});
/// A keyword, a reference to a group, or a string with its value.
static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)"([^"]*)"(?:\s*=\s*"[^"]*")?|([!#@]?[\w.]+)"#).expect("the pattern is valid")
});

#[derive(Debug, Clone, Default)]
pub struct AttributeChange {
    /// Keywords, and the keys of string attributes.
    pub removed: Vec<&'static str>,
    /// As they are written.
    pub added: Vec<String>,
}

/// Functions share groups of attributes, so each that changes gets a group of its own.
pub fn change_attributes(text: &[u8], changes: &FxHashMap<&str, AttributeChange>) -> Vec<u8> {
    let number = |digits: &[u8]| str::from_utf8(digits).ok()?.parse::<u32>().ok();
    let groups: FxHashMap<u32, &[u8]> = GROUP
        .captures_iter(text)
        .filter_map(|found| Some((number(&found[1])?, found.get(2)?.as_bytes())))
        .collect();
    let mut next = groups.keys().max().map_or(0, |last| last.saturating_add(1));
    let mut edits = Edits::of(text);
    let mut new_groups = Vec::new();
    for definition in definitions(text) {
        let Some(change) = str::from_utf8(definition.name).ok().and_then(|name| changes.get(name)) else {
            continue;
        };
        let mut contents = Vec::new();
        let own = ATTRIBUTE.replace_all(
            &text[definition.attributes.clone()],
            |found: &regex::bytes::Captures<'_>| {
                let Some(group) = found[0].strip_prefix(b"#").and_then(number) else {
                    return kept(found, change);
                };
                let members = groups.get(&group).copied().unwrap_or_default();
                contents.extend(
                    ATTRIBUTE
                        .replace_all(members, |found: &regex::bytes::Captures<'_>| kept(found, change))
                        .iter(),
                );
                Vec::new()
            },
        );
        edits.replace(definition.attributes, &[format!(" #{next} ").as_bytes(), &own].concat());
        // A group may not be empty.
        let ending = format!(" {} \"changed\" }}\n", change.added.join(" "));
        new_groups
            .extend([format!("\nattributes #{next} = {{").as_bytes(), &contents, ending.as_bytes()].concat());
        next = next.saturating_add(1);
    }
    [edits.finish().unwrap_or_else(|| text.to_vec()), new_groups].concat()
}

fn kept(found: &regex::bytes::Captures<'_>, change: &AttributeChange) -> Vec<u8> {
    let key = found.get(1).or(found.get(2)).map_or(&b""[..], |key| key.as_bytes());
    if change.removed.iter().any(|removed| removed.as_bytes() == key) {
        Vec::new()
    } else {
        found[0].to_vec()
    }
}
