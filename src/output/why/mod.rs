//! The causes of a kernel's figures, as a tree.

mod frames;
mod machine;
mod text;

pub use text::text;
