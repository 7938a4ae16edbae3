//! Findings in the style of a compiler's diagnostics.

mod fold;
pub mod pages;
mod text;

pub use text::{Show, text};
