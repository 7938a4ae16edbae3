//! Small tools that know nothing of GPUs, and the remarks and errors that all other code reports.

pub mod graph;
pub mod group;
pub mod le_reader;
pub mod log;
pub mod loops;
pub mod message_pack;
pub mod note;
pub mod number;
pub mod phrase;
pub mod problem;
pub mod project;
pub mod quantity;
pub mod resources;
pub mod serde_from_str;
pub mod temporary;
pub mod text;
