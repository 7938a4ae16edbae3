//! Small tools that know nothing of GPUs.

pub mod graph;
pub mod group;
pub mod le_reader;
pub mod phrase;
pub mod serde_from_str;
pub mod temporary;
