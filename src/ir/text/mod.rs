//! What can be done with a file of IR without LLVM.

mod annotate;
mod attributes;
pub mod bitcode;
mod debug_info;
mod definitions;
mod respell;
mod scan;

pub use annotate::add_attribute;
pub use attributes::{AttributeChange, change_attributes};
pub use debug_info::drop_debug_field;
pub use definitions::without_bodies;
pub use respell::{Respelling, respell};
