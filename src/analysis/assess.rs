//! Adds *needed*, *granted* and occupancy to a unit's kernels.

use super::{Options, Unit};

pub fn assess(_unit: &mut Unit, _options: &Options) {}
