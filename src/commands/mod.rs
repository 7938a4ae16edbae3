//! Each command's whole job, as one call. The command line and the library add nothing to what these decide.
//!
//! A call gives a [`Stop`] if it cannot begin, and otherwise a result that also lists what could not be done.

pub mod advise;
pub mod compare;
mod config;
pub mod fix;
mod gaps;
pub mod gate;
mod ir_settings;
pub mod lint;
mod outcome;
mod report;
mod setup;

pub use advise::run::{Advised, advise};
pub use compare::run::{Compared, compare};
pub use config::Config;
pub use fix::run::fix;
pub use gate::record::{Recorded, baseline};
pub use gate::run::{GateRequest, Gated, gate};
pub use ir_settings::{IrSettings, Measuring, OptLevel, Release, Version};
pub use lint::run::{LintRequest, Linted, lint};
pub use outcome::{Outcome, Status, Stop};
pub use report::{Reported, report, why};
pub use setup::Setup;
