//! Objects whose lifetimes never overlap share a slot.
//!
//! Upstream: `StackColoring`.

mod share;

pub use share::share;

#[cfg(feature = "llvm")]
mod scan;

#[cfg(feature = "llvm")]
pub use scan::scan;
