//! The front door: paths and options in, kernels out.

mod assess;
mod budget;
mod collect;
mod compiled;
mod editable;
pub mod idle;
mod inputs;
mod inspected;
mod kernel;
mod linking;
mod measuring;
mod modules;
mod options;
mod order;
mod predicted;
mod recovered;
mod report;
mod symbols;
mod unit;
mod unlinked;

pub use budget::{Budget, Count, Limits};
pub use collect::{analyze, nothing_left};
pub use compiled::compiled_unit;
pub use editable::optimized;
pub use inputs::Inputs;
pub use kernel::{Kernel, Severity};
pub use modules::{Modules, Plan};
pub use options::{Detail, Filter, Options};
pub use order::Order;
pub use predicted::planned_unit;
pub use report::Report;
pub use unit::{Evidence, IrEvidence, Origin, Unit, Unread};
pub use unlinked::must_be_linked;
