//! The pointers that code can load.

use std::collections::BTreeMap;
use std::ops::Range;

/// The low half of an address, which tells apart all of an object's own.
pub type Address = u32;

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
}

impl Memory {
    pub fn is_constant(&self, address: Address) -> bool {
        self.constant.iter().any(|range| range.contains(&address))
    }

    /// The extent of the constant table that starts at `address`.
    pub fn table_at(&self, address: Address) -> Option<Range<Address>> {
        let end = address.checked_add(*self.variables.get(&address)?)?;
        // Compilers fold a negative index into the base, which then points into the table before.
        let precedes_another =
            self.pointers.range(end..end.saturating_add(16)).any(|(slot, _)| !self.got.contains(slot));
        (self.is_constant(address) && !precedes_another).then_some(address..end)
    }
}
