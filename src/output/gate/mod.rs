//! A gate's verdict, and a new baseline.

mod recorded;
mod table;
pub mod words;

pub use recorded::recorded;
pub use table::table;
