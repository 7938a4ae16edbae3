//! The pointers that code can load.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::codeobject::instruction::Address;

/// What a slot points to if it holds something that is not understood.
pub const NOT_UNDERSTOOD: Address = Address::MAX;

#[derive(Default)]
pub struct Memory {
    /// By where they lie.
    pub pointers: BTreeMap<Address, Address>,
    /// The global offset table.
    pub got: Range<Address>,
    /// What does not change once it is loaded.
    pub constant: Vec<Range<Address>>,
    /// Each variable's size, by its address.
    pub variables: BTreeMap<Address, u32>,
    /// The variables that the host can write, or a linker replace, even in constant memory.
    pub exposed: BTreeSet<Address>,
}

impl Memory {
    pub fn variable_at(&self, address: Address) -> Option<Range<Address>> {
        let (&start, &size) = self.variables.range(..=address).next_back()?;
        Some(start..start.saturating_add(size)).filter(|extent| extent.contains(&address))
    }

    pub fn is_constant(&self, address: Address) -> bool {
        self.constant.iter().any(|range| range.contains(&address))
            && self.variable_at(address).is_none_or(|extent| !self.exposed.contains(&extent.start))
    }
}
