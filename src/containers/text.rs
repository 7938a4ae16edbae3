//! Text: IR, assembly and bundles of them, told from the sources and documents that only quote them.

use memchr::memmem;

use super::form::Form;
use super::piece::{Data, Piece, Role};
use crate::ir::text::without_mark;
use crate::support::le_reader::damaged;

const BUNDLE_START: &[u8] = b" __CLANG_OFFLOAD_BUNDLE____START__ ";
const BUNDLE_END: &[u8] = b" __CLANG_OFFLOAD_BUNDLE____END__ ";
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
    let text = without_mark(text);
    if let [b';' | b'#', rest @ ..] = text.trim_ascii_start()
        && rest.starts_with(BUNDLE_START)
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

fn line(text: &[u8]) -> &[u8] {
    &text[..memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len())]
}

fn lines_starting<'a>(text: &'a [u8], start: &'static str) -> impl Iterator<Item = &'a [u8]> {
    let begins_line = |&at: &usize| {
        text[..at].iter().rfind(|byte| !b" \t".contains(byte)).is_none_or(|byte| b"\n\r".contains(byte))
    };
    memmem::find_iter(text, start).filter(begins_line).map(|at| line(&text[at..]))
}

/// The modules of a text bundle, each between two comment lines.
pub fn bundled(mut text: &[u8]) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    while let Some(start) = memmem::find(text, BUNDLE_START) {
        text = &text[start + BUNDLE_START.len()..];
        let (id, rest) = text.split_at(line(text).len());
        let id = String::from_utf8_lossy(id.trim_ascii());
        let Some(end) = memmem::find(rest, BUNDLE_END) else {
            pieces.push(Piece::broken(damaged("text bundle", format!("`{id}` has no end"))));
            break;
        };
        // Line numbers then count from the module's own first line.
        let module = rest.get(1..end.saturating_sub(1)).unwrap_or_default();
        // Dependency files are bundled this way too.
        let piece =
            Piece::offloaded(&id, Data::Stored(module)).map(|piece| Piece { role: Role::Member, ..piece });
        pieces.extend(piece);
        text = &rest[end..];
    }
    pieces
}
