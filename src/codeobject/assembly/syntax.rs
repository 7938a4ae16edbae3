//! The assembler's words: comments, names and numbers.

use std::borrow::Cow;

/// Splits a line into its code and its comment. `in_block` carries `/* */` from line to line.
pub fn split_comment<'a>(mut line: &'a str, in_block: &mut bool) -> (&'a str, &'a str) {
    line = line.trim_ascii();
    while *in_block || line.starts_with("/*") {
        let Some((_, rest)) = line.split_once("*/") else {
            *in_block = true;
            return ("", "");
        };
        (*in_block, line) = (false, rest.trim_ascii_start());
    }
    if let Some(comment) = line.strip_prefix('#') {
        return ("", comment);
    }
    let mut at = 0;
    while let Some(found) = memchr::memchr3(b';', b'/', b'"', &line.as_bytes()[at..]) {
        let (code, rest) = line.split_at(at + found);
        match rest.as_bytes() {
            [b'"', ..] => at += found + quoted_length(rest),
            [b';', ..] | [b'/', b'/', ..] => return (code.trim_ascii_end(), rest[1..].trim_ascii_start()),
            [b'/', b'*', ..] => {
                *in_block = !rest.contains("*/");
                return (code.trim_ascii_end(), "");
            }
            _ => at += found + 1,
        }
    }
    (line, "")
}

/// The length of the string that `text` starts with, quotes included.
fn quoted_length(text: &str) -> usize {
    let mut escaped = false;
    let closes = |byte: u8| {
        let is_plain = !escaped;
        escaped = is_plain && byte == b'\\';
        is_plain && byte == b'"'
    };
    text.bytes().skip(1).position(closes).map_or(text.len(), |at| at + 2)
}

/// Splits off the name, number or string that `text` starts with. A string loses its quotes.
pub fn split_name(text: &str) -> (&str, &str) {
    if text.starts_with('"') {
        let (quoted, rest) = text.split_at(quoted_length(text));
        return (quoted[1..].strip_suffix('"').unwrap_or(&quoted[1..]), rest.trim_ascii_start());
    }
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | 0x80..);
    let (name, rest) = text.split_at(text.bytes().take_while(is_part).count());
    (name, rest.trim_ascii_start())
}

/// What a quoted name or string stands for.
pub fn unescape(text: &str) -> Cow<'_, str> {
    if !text.contains('\\') {
        return text.into();
    }
    let mut bytes = Vec::new();
    let mut rest = text.as_bytes();
    loop {
        let (byte, length) = match *rest {
            [] => return String::from_utf8_lossy(&bytes).into_owned().into(),
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), 4)
            }
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', byte, ..] => (byte, 2),
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

pub fn integer(text: &str) -> Option<i64> {
    let (is_negative, text) = text.strip_prefix('-').map_or((false, text), |digits| (true, digits));
    let (digits, radix) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&text[2..], 16),
        [b'0', b'b' | b'B', ..] => (&text[2..], 2),
        [b'0', ..] => (text, 8),
        _ => (text, 10),
    };
    let value = u64::from_str_radix(digits, radix).ok()?.cast_signed();
    Some(if is_negative { value.wrapping_neg() } else { value })
}
