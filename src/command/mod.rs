//! Each command's whole job, as one call. The command line and the library add nothing to what these decide.
//!
//! A call gives a [`Stop`] if it cannot begin, and otherwise a result that also lists what could not be done.

mod advise;
mod baseline;
mod compare;
mod config;
mod fix;
mod gaps;
mod gate;
mod ir_settings;
mod lint;
mod outcome;
mod report;
mod setup;

pub use advise::{Advised, advise};
pub use baseline::{Recorded, baseline};
pub use compare::{Compared, compare};
pub use config::Config;
pub use fix::fix;
pub use gate::{GateRequest, Gated, gate};
pub use ir_settings::{IrSettings, Measuring, OptLevel, Release, Version};
pub use lint::{LintRequest, Linted, lint};
pub use outcome::{Outcome, Status, Stop};
pub use report::{Reported, report, why};
pub use setup::Setup;
