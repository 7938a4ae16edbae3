//! The pointers that code can load.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;
use std::ops::Range;

/// The low half of an address, which tells apart all of an object's own.
pub type Address = u32;

/// Some of the slots of a table: the first, and the others at multiples of `stride` from it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Slots {
    pub first: Address,
    pub end: Address,
    pub stride: NonZeroU32,
}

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
    /// The variables that the host can write even in constant memory.
    pub exposed: BTreeSet<Address>,
}

impl Memory {
    pub fn is_constant(&self, address: Address) -> bool {
        let holder =
            self.variables.range(..=address).next_back().filter(|&(start, &size)| address - start < size);
        self.constant.iter().any(|range| range.contains(&address))
            && holder.is_none_or(|(start, _)| !self.exposed.contains(start))
    }

    pub fn pointers_in(&self, slots: Slots) -> impl Iterator<Item = Address> {
        let pointers = self.pointers.range(slots.first..slots.end.max(slots.first));
        pointers.filter(move |&(slot, _)| (slot - slots.first) % slots.stride == 0).map(|(_, &to)| to)
    }

    /// The extent of the constant table that starts at `address`, or less than one entry before it.
    pub fn table_at(&self, address: Address, entry_bytes: NonZeroU32) -> Option<Range<Address>> {
        let (&start, &size) = self.variables.range(..=address).next_back()?;
        let end =
            start.checked_add(size).filter(|&end| address < end && address - start < entry_bytes.get())?;
        // Compilers fold a negative index into the base, which then points into the table before.
        let precedes_another =
            self.pointers.range(end..end.saturating_add(16)).any(|(slot, _)| !self.got.contains(slot));
        (self.is_constant(address) && !precedes_another).then_some(start..end)
    }
}
