//! Small tools that know nothing of GPUs.

pub mod graph;
pub mod group;
pub mod le_reader;
pub mod number;
pub mod phrase;
pub mod resources;
pub mod serde_from_str;
pub mod temporary;
