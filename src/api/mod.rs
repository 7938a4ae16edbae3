//! The library's public surface. Everything here is kept compatible.

mod analyzer;
mod commands;
mod entries;
mod input;
mod kernels;
mod options;
mod requests;
mod results;
mod text;

pub use crate::analysis::KernelEntry as Kernel;
pub use analyzer::Analyzer;
pub use entries::{Cause, Change, Explanation, Frame, Pair, Variable};
pub use input::Input;
pub use kernels::{Analysis, Finding};
pub use requests::{GateOptions, LintOptions};
pub use results::{Advice, Baseline, Comparison, Gate, Lints, Report, Why};
