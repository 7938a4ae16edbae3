//! What can be done with a file of IR without LLVM.

pub mod bitcode;
mod respell;

pub use respell::respell;

/// Editors on Windows put a byte-order mark first, which LLVM's tools refuse.
pub fn without_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}
