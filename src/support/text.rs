//! Text as editors leave it.

/// Editors on Windows put one first, which LLVM's tools and JSON's parser refuse.
pub const BYTE_ORDER_MARK: &str = "\u{feff}";

pub fn without_byte_order_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix(BYTE_ORDER_MARK.as_bytes()).unwrap_or(text)
}
