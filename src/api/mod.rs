//! The library's public surface. Everything here is kept compatible.

mod analyzer;
#[doc(hidden)]
pub mod call;
mod commands;
mod input;
mod results;

pub use analyzer::Analyzer;
pub use input::Input;
pub use results::Lints;
