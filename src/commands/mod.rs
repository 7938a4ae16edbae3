//! The commands. Each has a folder with its options, its whole job as one call, and its result, which serializes as
//! the command's JSON. The command line, the library and Python add nothing to what these decide.
//!
//! A call gives an error if it cannot begin, and otherwise a result that also lists what could not be done.

pub mod advise;
pub mod compare;
mod conclude;
mod config;
pub mod diff;
pub mod document;
pub mod fix;
pub mod gate;
mod ir_settings;
pub mod lint;
mod options;
mod outcome;
pub mod report;
mod setup;
pub mod why;

pub use conclude::Purpose;
pub use config::Config;
pub use ir_settings::{IrSettings, Measuring, OptLevel, Release, Version};
pub use options::{Options, parse_options};
pub use outcome::{Outcome, Status};
pub use setup::Setup;
