//! How many 32-bit registers a value takes.

use crate::ir::llvm::ir::{Layout, Shape, Type};
use crate::target::WORD;

/// No register file is larger, so counting further tells nothing.
pub const MOST_WORDS: u32 = 1024;
/// A struct this large is in memory whatever its fields are, and they can nest exponentially.
const LARGEST_STRUCT_TAKEN_APART: u64 = 1 << 16;

/// The registers that a value of this type is passed in.
pub fn words<'m>(layout: &Layout<'m>, ty: Type<'m>) -> u64 {
    match ty.shape() {
        Shape::Vector { element, length } if layout.bits(element) == 16 => length.div_ceil(2),
        Shape::Vector { element, length } | Shape::Array { element, length } => {
            words(layout, element).saturating_mul(length)
        }
        Shape::Struct if layout.size(ty) > LARGEST_STRUCT_TAKEN_APART => layout.size(ty) / WORD,
        Shape::Struct if layout.size(ty) > 0 => {
            ty.fields().map(|field| words(layout, field)).fold(0, u64::saturating_add)
        }
        _ => layout.bits(ty).div_ceil(32),
    }
}

/// The registers that a value of this type is passed in, up to [`MOST_WORDS`].
pub fn capped_words<'m>(layout: &Layout<'m>, ty: Type<'m>) -> u32 {
    words(layout, ty).min(MOST_WORDS.into()) as u32
}
