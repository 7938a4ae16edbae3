//! A gate's verdict, and a new baseline.

mod json;
mod recorded;
mod table;
pub mod words;

pub use json::json;
pub use recorded::recorded;
pub use table::table;
