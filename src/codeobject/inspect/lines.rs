//! The source line of each instruction of one function.

use crate::codeobject::instruction::Address;
use crate::program::Location;

/// Each row holds from its address up to the next row's.
#[derive(Default)]
pub struct LineTable {
    rows: Vec<(Address, Option<Location>)>,
}

impl LineTable {
    /// Rows are added in address order. Of several at one address, the last holds.
    pub fn push(&mut self, address: Address, location: Option<Location>) {
        self.rows.push((address, location));
    }

    pub fn at(&self, address: Address) -> Option<&Location> {
        let after = self.rows.partition_point(|&(start, _)| start <= address);
        self.rows[..after].last()?.1.as_ref()
    }
}
