//! Adds the call graph found in machine code to a compiled unit.

use super::{Options, Unit};
use crate::worker::Llvm;

pub fn add_program(_unit: &mut Unit, _object: &[u8], _options: &Options, _llvm: &dyn Llvm) {}
