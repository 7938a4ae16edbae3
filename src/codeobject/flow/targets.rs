//! Turns the addresses that a call can reach into functions.

use super::tables::Reach;
use crate::codeobject::instruction::Address;
use crate::program::{Callee, FunctionId, Targets};

/// What lies at an address that a table points to.
pub enum Pointee {
    Function(FunctionId),
    /// Another field of the same entry, as a name is.
    Data,
    Unknown,
}

impl Reach {
    /// One entry that is not understood makes the call's targets unknown, though it can still reach the others.
    pub fn into_callee(self, mut identify: impl FnMut(Address) -> Pointee) -> Callee {
        let mut functions = Vec::new();
        let mut is_complete = self.is_complete;
        for address in self.pointers {
            match identify(address) {
                Pointee::Function(id) => functions.push(id),
                Pointee::Data => {}
                Pointee::Unknown => is_complete = false,
            }
        }
        functions.sort_unstable();
        functions.dedup();
        let targets = match (functions.is_empty(), is_complete) {
            (true, _) => Targets::Unknown,
            (false, true) => Targets::All(functions.into()),
            (false, false) => Targets::Some(functions.into()),
        };
        Callee::pointer(targets)
    }
}
