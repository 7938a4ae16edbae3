//! Baselines, and the changes between two builds.
//!
//! Each side becomes a [`Snapshot`]. `targets` and `pairing` decide which kernel is which, `judge` whether
//! one got worse, and [`verdict`] sums that up.

pub mod baseline;
mod broken;
mod case;
mod cause;
mod change;
pub mod document;
mod guess;
mod identity;
mod judge;
mod old;
mod options;
mod pairing;
mod record;
mod remarks;
mod rows;
mod run;
mod sequence;
mod snapshot;
mod tally;
mod targets;
mod ungated;
mod values;
mod verdict;

pub use case::Case;
pub use change::{Cause, Change, Kind, Rename, Value};
pub use identity::stable_name;
pub use old::{Old, is_baseline};
pub use options::GateOptions;
pub use record::{Baseline, BaselineOptions, record};
pub use rows::{COMPARED, Row, Rows, Side, Trend};
pub use run::{Gate, run};
pub use snapshot::Snapshot;
pub use verdict::{Verdict, verdict};
