//! LLVM's complaints about a file, with what to do about them.

use inkwell::support::LLVMString;
use memchr::memmem;

use crate::ir::llvm::BUILT_IN;
use crate::target::Producer;

/// The start of one of LLVM's messages, on one line.
pub fn summary(message: &LLVMString) -> String {
    let message = String::from_utf8_lossy(message.to_bytes());
    let lines: Vec<&str> = message.lines().map(str::trim).take(2).collect();
    lines.join(": ").chars().take(300).collect()
}

/// What the parser says of text or bitcode.
#[derive(Debug)]
pub struct ParseError {
    /// The line and the column, each counted from 1.
    pub place: Option<(usize, usize)>,
    pub cause: String,
}

impl ParseError {
    /// From a message such as `ir:3:7: error: expected type`.
    pub fn new(message: &str) -> Self {
        let first = message.lines().next().unwrap_or_default();
        let (place, cause) = first.split_once("error: ").unwrap_or(("", first));
        let mut numbers = place.split(':').skip(1).map(|number| number.parse().ok());
        Self { place: numbers.next().flatten().zip(numbers.next().flatten()), cause: cause.to_owned() }
    }
}

pub fn unreadable_text(error: &ParseError, text: &[u8]) -> String {
    let place = error.place.map(|(line, _)| format!(" at line {line}")).unwrap_or_default();
    let advice = match Producer::mentioned_in(text) {
        Some(producer) if producer.llvm().is_some_and(|llvm| llvm < BUILT_IN.llvm) => format!(
            "; it comes from {}, whose text {BUILT_IN} may not read: pass bitcode (that release's \
             llvm-as makes it)",
            producer.text
        ),
        Some(producer) if producer.llvm() > Some(BUILT_IN.llvm) => newer_advice(&producer.text),
        _ if memmem::find(text, b"triple = \"amdgpu").is_some() => {
            newer_advice("a development build of LLVM")
        }
        _ => String::new(),
    };
    format!("invalid IR{place}: {}{advice}", error.cause)
}

pub fn newer_advice(producer: &str) -> String {
    format!(
        "; it comes from {producer}, newer than the {BUILT_IN} that reads it: pass the code object or \
         assembly instead"
    )
}
