//! Objects whose lifetimes never overlap share a slot.
//!
//! Upstream: `StackColoring`.

mod share;

pub use share::share;

with_llvm! {
    mod scan;

    pub use scan::scan;
}
