//! The front door: paths and options in, kernels out.

mod assess;
mod budget;
mod collect;
mod compiled;
mod inputs;
mod linking;
mod measured;
mod modules;
mod notes;
mod options;
mod predicted;
mod recovered;
mod report;
mod unlinked;

pub use budget::{Budget, Limits};
pub use collect::{analyze, analyze_bytes, nothing_left};
pub use compiled::compiled_unit;
pub use inputs::Inputs;
pub use modules::{Modules, Plan};
pub use options::{Detail, Filter, Options};
pub use report::{Kernel, Origin, Report, Unit};
