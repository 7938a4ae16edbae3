//! What a gate is given.

use super::{GateOptions, Snapshot};
use crate::analysis::{Budget, Options, Report};
use crate::support::problem::Problem;

pub struct Case<'a> {
    pub old: &'a Snapshot,
    /// What the user calls the old side.
    pub old_name: &'a str,
    /// Why parts of the old side could not be read.
    pub old_problems: &'a [Problem],
    pub new: &'a Snapshot,
    /// What `new` was taken from.
    pub report: &'a Report,
    pub options: &'a Options,
    pub settings: &'a GateOptions,
    pub budgets: &'a [Budget],
    /// The old side is about to be replaced by the new, so what it lacks is no obstacle.
    pub updating: bool,
}
