//! The causes of a kernel's figures, as a tree and as JSON.

mod causes;
mod frames;
mod json;
mod text;

pub use json::json;
pub use text::text;
