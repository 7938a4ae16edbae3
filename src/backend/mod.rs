//! The *reported* figures, predicted: a model of one release of LLVM's back end, quirks included.

mod prediction;

pub use prediction::*;
