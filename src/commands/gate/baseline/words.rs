//! The words of a line. Text that is not one plain word is written as a JSON string.

use crate::support::problem::Problem;
use std::borrow::Cow;

pub fn as_string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

pub fn as_word(text: &str) -> Cow<'_, str> {
    let is_plain = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'"');
    if is_plain { text.into() } else { as_string(text).into() }
}

pub fn split(mut line: &str) -> Result<Vec<Cow<'_, str>>, Problem> {
    let mut words = Vec::new();
    loop {
        line = line.trim_ascii_start();
        if line.is_empty() {
            return Ok(words);
        }
        if line.starts_with('"') {
            let mut strings = serde_json::Deserializer::from_str(line).into_iter::<String>();
            words.push(
                strings
                    .next()
                    .and_then(Result::ok)
                    .ok_or_else(|| Problem::input("a quoted string is not closed or valid"))?
                    .into(),
            );
            line = &line[strings.byte_offset()..];
        } else {
            let (word, rest) =
                line.split_at(memchr::memchr2(b' ', b'\t', line.as_bytes()).unwrap_or(line.len()));
            words.push(word.into());
            line = rest;
        }
    }
}
