//! Debug information that LLVM 22 cannot parse, cut down to what it can. Names and lines always stay.
//!
//! AMD's fork describes where a variable lives in a language of its own. Up to ROCm 6.3 it can also tie a variable to
//! its alloca through a `!DILifetime` and `llvm.dbg.def`, in place of `llvm.dbg.declare`.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::scan::{self, Edits, find_outside_brackets};

static FORK_SYNTAX: LazyLock<Regex> = LazyLock::new(|| {
    scan::pattern(
        r"(?<expression> !DIExpression\( ) \s* DIOp
        | (?<node> !DI(?:Lifetime|Fragment|Expr)\( )
        | (?<field> ,\s* (?:memorySpace|addressSpace): \s*\w+ )
        | @llvm\.dbg\.(?:def|kill)\(metadata\x20 (?<lifetime> !\d+ )
        | !dbg\.def\x20 (?<fragment> !\d+ )",
    )
});

static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
    scan::pattern(
        r"(?<id> !\d+ ) \x20=\x20 (?:distinct\x20)?
          (?: !DILocalVariable\(
            | !DILifetime\(object:\x20 (?<object> !\d+ ) (?: [^\n]* argObjects:\x20\{ (?<fragment> !\d+ ) \} )? )",
    )
});

static FIELD: LazyLock<Regex> = LazyLock::new(|| scan::pattern(r"(?<node> !DI\w+\( ) | \w+:"));

/// The variables that the fork's lifetimes describe.
#[derive(Default)]
struct Lifetimes<'t> {
    objects: FxHashMap<&'t [u8], &'t [u8]>,
    /// A global's attachment names a fragment, which the lifetime of its variable takes as its argument.
    globals_by_fragment: FxHashMap<&'t [u8], &'t [u8]>,
    locals: FxHashSet<&'t [u8]>,
}

impl<'t> Lifetimes<'t> {
    fn in_text(text: &'t [u8]) -> Self {
        let mut found = Self::default();
        if memchr::memmem::find(text, b"!DILifetime(").is_none() {
            return found;
        }
        for definition in scan::matches(&DEFINITION, text) {
            let part = |name| definition.name(name).map(|part| part.as_bytes());
            let Some(id) = part("id") else { continue };
            let Some(object) = part("object") else {
                found.locals.insert(id);
                continue;
            };
            found.objects.insert(id, object);
            found.globals_by_fragment.extend(part("fragment").map(|fragment| (fragment, object)));
        }
        found
    }

    /// What replaces a call of `llvm.dbg.def` or `llvm.dbg.kill`. `rest` follows the lifetime in its arguments.
    fn call(&self, lifetime: &[u8], rest: &[u8]) -> Vec<u8> {
        let variable = self.objects.get(lifetime).filter(|object| self.locals.contains(*object));
        match (variable, rest.strip_prefix(b", ")) {
            (Some(variable), Some(storage)) if storage.contains(&b'%') => {
                let kind: &[u8] = if storage.starts_with(b"metadata ptr") { b"declare" } else { b"value" };
                [b"@llvm.dbg.", kind, b"(", storage, b", metadata ", variable, b", metadata !DIExpression())"]
                    .concat()
            }
            _ => b"@llvm.donothing()".to_vec(),
        }
    }

    fn attachment(&self, fragment: &[u8]) -> Option<Vec<u8>> {
        let variable = self.globals_by_fragment.get(fragment)?;
        Some([&b"!dbg !DIGlobalVariableExpression(var: "[..], variable, b", expr: !DIExpression())"].concat())
    }
}

/// `None` if the text has none of the fork's syntax.
pub fn without_fork_syntax(text: &[u8]) -> Option<Vec<u8>> {
    let lifetimes = Lifetimes::in_text(text);
    let mut edits = Edits::of(text);
    for found in scan::matches(&FORK_SYNTAX, text) {
        let whole = found.get(0)?.range();
        if edits.has_passed(whole.start) {
            continue;
        }
        let closing = |from: usize| find_outside_brackets(text, from, b")");
        if let Some(opening) = found.name("expression") {
            edits.replace(opening.end()..closing(opening.end())?, b"");
        } else if found.name("node").is_some() {
            edits.replace(whole.start..closing(whole.end)? + 1, b"!{}");
        } else if let Some(lifetime) = found.name("lifetime") {
            let end = closing(whole.end)?;
            edits.replace(whole.start..end + 1, &lifetimes.call(lifetime.as_bytes(), &text[whole.end..end]));
        } else if let Some(fragment) = found.name("fragment") {
            if let Some(attachment) = lifetimes.attachment(fragment.as_bytes()) {
                edits.replace(whole, &attachment);
            }
        } else {
            edits.replace(whole, b"");
        }
    }
    edits.finish()
}

/// A `name: value` of a debug node.
struct Field<'t> {
    node: &'t [u8],
    name: &'t [u8],
    /// From its name to the comma or bracket after its value.
    span: Range<usize>,
}

fn fields(text: &[u8]) -> impl Iterator<Item = Field<'_>> {
    let mut node: (&[u8], usize) = (&[], 0);
    scan::matches(&FIELD, text).filter_map(move |found| {
        let word = found.get(0)?;
        if found.name("node").is_some() {
            if word.start() >= node.1 {
                node = (word.as_bytes(), find_outside_brackets(text, word.end(), b")").unwrap_or(text.len()));
            }
            return None;
        }
        if word.start() >= node.1 {
            return None;
        }
        let within = text.get(..=node.1)?;
        let end = find_outside_brackets(within, word.end(), b",)")?;
        Some(Field { node: node.0, name: word.as_bytes(), span: word.start()..end })
    })
}

/// Drops the field of a debug node that the parser stopped at, and its like throughout the text.
///
/// Stopped at its name, the parser does not know the field; at a word in its value, that value. `None` if `place`, a
/// line and a column, is at neither, or in a field that scratchlint reads.
pub fn drop_debug_field(text: &[u8], (line, column): (usize, usize)) -> Option<Vec<u8>> {
    const NEEDED: [&[u8]; 6] = [b"name:", b"line:", b"file:", b"scope:", b"filename:", b"inlinedAt:"];
    let line_start = match line.checked_sub(2) {
        Some(breaks) => memchr::memchr_iter(b'\n', text).nth(breaks)? + 1,
        None => 0,
    };
    let position = line_start + column.checked_sub(1)?;
    let refused = fields(text).take_while(|field| field.span.start <= position).last()?;
    let is_name = position == refused.span.start;
    let is_word = text.get(position).is_some_and(u8::is_ascii_alphabetic);
    if !refused.span.contains(&position) || !is_word || NEEDED.contains(&refused.name) {
        return None;
    }
    let is_alike = |field: &Field<'_>| {
        field.node == refused.node
            && if is_name {
                field.name == refused.name
            } else {
                text[field.span.clone()] == text[refused.span.clone()]
            }
    };
    let mut edits = Edits::of(text);
    for Field { span, .. } in fields(text).filter(is_alike) {
        // One of the commas beside it goes too.
        let before = text[..span.start].trim_ascii_end();
        let part = match (before.ends_with(b","), text[span.end]) {
            (true, _) => before.len() - 1..span.end,
            (false, b',') => span.start..span.end + 1,
            (false, _) => span,
        };
        edits.replace(part, b"");
    }
    edits.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn as_text(bytes: Option<Vec<u8>>) -> Option<String> {
        bytes.map(|bytes| String::from_utf8(bytes).unwrap())
    }

    #[test]
    fn the_forks_expressions_and_fields_go() {
        let text = "#dbg_declare(ptr addrspace(5) %a, !7, !DIExpression(DIOpArg(0, ptr addrspace(5)), DIOpDeref({ i8 })), !9)\n\
                    !7 = !DILocalVariable(name: \", addressSpace: 1\", memorySpace: DW_MSPACE_LLVM_private, line: 2)";
        let expected = "#dbg_declare(ptr addrspace(5) %a, !7, !DIExpression(), !9)\n\
                        !7 = !DILocalVariable(name: \", addressSpace: 1\", line: 2)";
        assert_eq!(as_text(without_fork_syntax(text.as_bytes())).unwrap(), expected);
        assert_eq!(without_fork_syntax(expected.as_bytes()), None);
    }

    #[test]
    fn a_refused_field_goes_wherever_it_stands() {
        let text =
            b"!0 = !DIA(new: f(1, 2), cc: X)\n!1 = !DIA(name: \"a\", new: 1, cc: Y)\n!2 = !DIB(new: 1)";
        let without = |place| as_text(drop_debug_field(text, place));
        assert_eq!(
            without((1, 11)).unwrap(),
            "!0 = !DIA( cc: X)\n!1 = !DIA(name: \"a\", cc: Y)\n!2 = !DIB(new: 1)"
        );
        assert!(
            without((1, 29))
                .unwrap()
                .starts_with("!0 = !DIA(new: f(1, 2))\n!1 = !DIA(name: \"a\", new: 1, cc: Y)")
        );
        assert_eq!([without((2, 11)), without((2, 1)), without((9, 1))], [None, None, None]);
    }
}
