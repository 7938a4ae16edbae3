//! LLVM's complaints about a file, with what to do about them.

use inkwell::support::LLVMString;
use memchr::memmem;

use crate::target::{BUILT_IN_RELEASE, Producer};

/// The start of one of LLVM's messages, on one line.
pub fn summary(message: &LLVMString) -> String {
    let message = String::from_utf8_lossy(message.to_bytes());
    let lines: Vec<&str> = message.lines().map(str::trim).take(2).collect();
    lines.join(": ").chars().take(300).collect()
}

/// Splits `ir:3:7: error: expected type` into its line and its cause.
fn line_and_cause(error: &str) -> (Option<&str>, &str) {
    let first = error.lines().next().unwrap_or_default();
    let (place, cause) = first.split_once("error: ").unwrap_or(("", first));
    (place.split(':').nth(1).filter(|line| line.parse::<u64>().is_ok()), cause)
}

pub fn unreadable_text(error: &str, text: &[u8]) -> String {
    let (line, cause) = line_and_cause(error);
    let place = line.map(|line| format!(" at line {line}")).unwrap_or_default();
    let advice = match Producer::in_text(text) {
        Some(Producer { text, release: Some(release) }) if release < BUILT_IN_RELEASE => {
            format!(
                "; it comes from {text}, whose text LLVM {BUILT_IN_RELEASE} may not read: pass bitcode (that release's llvm-as makes it)"
            )
        }
        Some(Producer { text, release: Some(release) }) if release > BUILT_IN_RELEASE => newer_advice(&text),
        _ if memmem::find(text, b"triple = \"amdgpu").is_some() => {
            newer_advice("a development build of LLVM")
        }
        _ => String::new(),
    };
    format!("invalid IR{place}: {cause}{advice}")
}

pub fn unreadable_bitcode(error: &str, writer: Option<&Producer>) -> String {
    let cause = line_and_cause(error).1;
    match writer.filter(|writer| writer.release.is_some_and(|release| release > BUILT_IN_RELEASE)) {
        Some(writer) => format!("unreadable bitcode: {cause}{}", newer_advice(&writer.text)),
        None => format!("the bitcode is damaged or cut short: {cause}"),
    }
}

pub fn newer_advice(producer: &str) -> String {
    format!(
        "; it comes from {producer}, newer than the LLVM {BUILT_IN_RELEASE} that reads it: pass the code object or assembly instead"
    )
}
