//! Baselines, and the changes between two builds.
//!
//! Each side becomes a [`Snapshot`]. `targets` and `pairing` decide which kernel is which, `judge` whether
//! one got worse, and [`verdict`] sums that up.

pub mod baseline;
mod broken;
mod case;
mod cause;
mod change;
mod guess;
mod identity;
mod judge;
mod old;
mod pairing;
pub(super) mod record;
mod remarks;
pub(super) mod run;
mod sequence;
mod settings;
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
pub use settings::Settings;
pub use snapshot::Snapshot;
pub use verdict::{Verdict, verdict};
