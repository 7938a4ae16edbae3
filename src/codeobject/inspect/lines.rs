//! The source line of each instruction of one function.

use crate::codeobject::instruction::Address;
use crate::program::{Location, users_place};

/// Each row holds from its address up to the next row's.
#[derive(Default)]
pub struct LineTable {
    rows: Vec<(Address, Vec<Location>)>,
}

impl LineTable {
    /// Rows are added in address order. Of several at one address, the last holds.
    pub fn push(&mut self, address: Address, places: impl IntoIterator<Item = Location>) {
        self.rows.push((address, Vec::from_iter(places)));
    }

    pub fn at(&self, address: Address) -> Option<&Location> {
        users_place(self.places(address))
    }

    /// An instruction's own place, then those that it is known to be inlined into.
    pub fn places(&self, address: Address) -> &[Location] {
        let after = self.rows.partition_point(|&(start, _)| start <= address);
        self.rows[..after].last().map_or(&[], |(_, places)| places)
    }
}
