//! Text: IR, assembly and bundles of them, told from the sources and documents that only quote them.

use memchr::memmem;

use super::form::{Form, TEXT_BUNDLE_START};
use crate::support::text::without_byte_order_mark;

const IR_OPENINGS: [&str; 10] =
    ["source_filename", "target ", "define ", "declare ", "module asm", "attributes #", "@", "%", "$", "!"];
const DIRECTIVES: [&str; 6] = [
    ".amdgcn_target",
    ".amdhsa_kernel",
    ".amdhsa_code_object_version",
    ".amd_kernel_code_t",
    ".hsa_code_object_isa",
    ".amd_amdgpu_isa",
];

/// `may_be_unrelated` asks for more evidence: that the text also opens as IR or assembly does.
pub fn identify(text: &[u8], may_be_unrelated: bool) -> Form {
    let text = without_byte_order_mark(text);
    if let [b';' | b'#', rest @ ..] = text.trim_ascii_start()
        && rest.starts_with(TEXT_BUNDLE_START)
    {
        return Form::TextBundle;
    }
    let opening = opening(text);
    let has = |start| lines_starting(text, start).next().is_some();
    let opens_as_ir = IR_OPENINGS.iter().any(|start| opening.starts_with(start.as_bytes()));
    let opens_as_assembly =
        matches!(opening, [b'.', b'a'..=b'z' | b'A'..=b'Z', ..]) || defines_symbol(opening);
    if !opens_as_ir && (opens_as_assembly || !may_be_unrelated) && DIRECTIVES.into_iter().any(has) {
        let mut targets =
            [".amdgcn_target", ".amd_amdgpu_isa"].into_iter().flat_map(|start| lines_starting(text, start));
        let is_for_graphics = targets.next().is_some_and(|line| memmem::find(line, b"amdhsa").is_none());
        return if is_for_graphics { Form::OtherCodeObject } else { Form::Assembly };
    }
    if !opens_as_ir && may_be_unrelated {
        return Form::Unknown;
    }
    let triple =
        lines_starting(text, "target triple").find_map(|line| line.split(|&byte| byte == b'"').nth(1));
    let is_kernel = |line| memmem::find(line, b" amdgpu_kernel ").is_some();
    match triple.filter(|triple| !triple.is_empty()) {
        Some(triple) => Form::of_triple(&String::from_utf8_lossy(triple)),
        None if lines_starting(text, "define ").any(is_kernel) => Form::Ir,
        None if opens_as_ir || has("define ") => Form::OtherIr,
        None => Form::Unknown,
    }
}

/// The first line that is neither blank nor a comment.
fn opening(mut text: &[u8]) -> &[u8] {
    loop {
        text = text.trim_ascii_start();
        text = match text {
            [b'/', b'*', ..] => memmem::find(text, b"*/").map_or(&[], |at| &text[at + 2..]),
            [b';' | b'#', ..] | [b'/', b'/', ..] => &text[line(text).len()..],
            _ => return line(text),
        };
    }
}

/// Whether a line is `name:` or `name = 4`.
fn defines_symbol(line: &[u8]) -> bool {
    let length = line.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_').count();
    match line[length..].trim_ascii() {
        [b'=', value @ ..] => value.trim_ascii().first().is_some_and(u8::is_ascii_digit),
        rest => length > 0 && rest == b":",
    }
}

pub fn line(text: &[u8]) -> &[u8] {
    &text[..memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len())]
}

fn lines_starting<'a>(text: &'a [u8], start: &'static str) -> impl Iterator<Item = &'a [u8]> {
    let begins_line = |&at: &usize| {
        text[..at].iter().rfind(|byte| !b" \t".contains(byte)).is_none_or(|byte| b"\n\r".contains(byte))
    };
    memmem::find_iter(text, start).filter(begins_line).map(|at| line(&text[at..]))
}
