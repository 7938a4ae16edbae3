//! The rows of an SQLite database that hold device code, as tinygrad's cache does.
//!
//! A long row is spread over a chain of pages, so a search of the file would find its code in shreds. The pages are
//! read directly, since no table or column needs to be known and the database may lie within an archive.

use rustc_hash::FxHashSet;

use super::signature;
use crate::support::le_reader::damaged;
use crate::support::problem::Problem;

const FILE_HEADER_BYTES: usize = 100;
// Fields of that header.
const PAGE_SIZE_AT: usize = 16;
const RESERVED_BYTES_AT: usize = 20;
const FIRST_FREE_PAGE_AT: usize = 32;
const AUTO_VACUUM_AT: usize = 52;
// The kinds of page that hold rows. A table `WITHOUT ROWID` is stored as an index.
const TABLE_LEAF: u8 = 13;
const INDEX_LEAF: u8 = 10;
const INDEX_INTERIOR: u8 = 2;

struct Database<'a> {
    bytes: &'a [u8],
    page_bytes: usize,
    /// Of each page.
    usable_bytes: usize,
    /// How much more the rows can hold. Chains that loop or share pages use it up.
    room: usize,
}

pub fn rows_with_code(bytes: &[u8]) -> Result<Vec<Vec<u8>>, Problem> {
    Database::open(bytes)
        .and_then(Database::rows_with_code)
        .ok_or_else(|| damaged("SQLite database", "its pages do not fit together"))
}

impl<'a> Database<'a> {
    fn open(bytes: &'a [u8]) -> Option<Self> {
        let page_bytes = match number(bytes, PAGE_SIZE_AT, 2)? {
            1 => 1 << 16,
            size @ 512.. => size,
            _ => return None,
        };
        let usable_bytes = page_bytes - number(bytes, RESERVED_BYTES_AT, 1)?;
        if !bytes.len().is_multiple_of(page_bytes) {
            return None;
        }
        Some(Self { bytes, page_bytes, usable_bytes, room: bytes.len() })
    }

    fn rows_with_code(mut self) -> Option<Vec<Vec<u8>>> {
        let unused = self.unused_pages()?;
        let mut rows = Vec::new();
        let mut row = Vec::new();
        for page_number in (1..=self.bytes.len() / self.page_bytes).filter(|page| !unused.contains(page)) {
            let page = self.page(page_number)?;
            let header = if page_number == 1 { FILE_HEADER_BYTES } else { 0 };
            let kind = page[header];
            let (cell_list, child_bytes) = match kind {
                TABLE_LEAF | INDEX_LEAF => (header + 8, 0),
                INDEX_INTERIOR => (header + 12, 4),
                _ => continue,
            };
            for cell in 0..number(page, header + 3, 2)? {
                let start = number(page, cell_list + 2 * cell, 2)? + child_bytes;
                self.read_row(page.get(start..)?, kind, &mut row)?;
                if row.len() > signature::LENGTH && signature::find(&row).is_some() {
                    rows.push(std::mem::take(&mut row));
                }
            }
        }
        Some(rows)
    }

    /// Pages count from 1.
    fn page(&self, number: usize) -> Option<&'a [u8]> {
        self.bytes.get(number.checked_sub(1)? * self.page_bytes..)?.get(..self.usable_bytes)
    }

    /// The free pages, which can still hold deleted rows, and the pointer maps, which can look like an index.
    fn unused_pages(&self) -> Option<FxHashSet<usize>> {
        let mut unused = FxHashSet::default();
        let mut trunk = number(self.bytes, FIRST_FREE_PAGE_AT, 4)?;
        while trunk != 0 && unused.insert(trunk) {
            let page = self.page(trunk)?;
            for leaf in 0..number(page, 4, 4)? {
                unused.insert(number(page, 8 + 4 * leaf, 4)?);
            }
            trunk = number(page, 0, 4)?;
        }
        if number(self.bytes, AUTO_VACUUM_AT, 4)? != 0 {
            unused.extend((2..=self.bytes.len() / self.page_bytes).step_by(self.usable_bytes / 5 + 1));
        }
        Some(unused)
    }

    fn read_row(&mut self, mut cell: &[u8], kind: u8, row: &mut Vec<u8>) -> Option<()> {
        let length = varint(&mut cell)?;
        if kind == TABLE_LEAF {
            varint(&mut cell)?;
        }
        self.room = self.room.checked_sub(length)?;
        let in_cell = self.bytes_in_cell(length, kind);
        row.clear();
        row.extend(cell.get(..in_cell)?);
        let mut next = number(cell, in_cell, 4);
        while row.len() < length {
            let page = self.page(next?)?;
            row.extend(page[4..].iter().take(length - row.len()));
            next = number(page, 0, 4);
        }
        Some(())
    }

    /// How much of a row lies in its own page, by the formulas of SQLite's file format.
    fn bytes_in_cell(&self, length: usize, kind: u8) -> usize {
        let usable = self.usable_bytes;
        let most = if kind == TABLE_LEAF { usable - 35 } else { (usable - 12) * 64 / 255 - 23 };
        if length <= most {
            return length;
        }
        let least = (usable - 12) * 32 / 255 - 23;
        let filling_the_last_page = least + (length - least) % (usable - 4);
        if filling_the_last_page <= most { filling_the_last_page } else { least }
    }
}

/// A big-endian field.
fn number(bytes: &[u8], offset: usize, width: usize) -> Option<usize> {
    Some(bytes.get(offset..offset + width)?.iter().fold(0, |number, &byte| number << 8 | usize::from(byte)))
}

/// Seven bits to a byte, highest first, and all eight of a ninth.
fn varint(bytes: &mut &[u8]) -> Option<usize> {
    let mut value = 0;
    for _ in 0..8 {
        let byte = *bytes.split_off_first()?;
        value = value << 7 | usize::from(byte & 0x7f);
        if byte < 0x80 {
            return Some(value);
        }
    }
    Some(value << 8 | usize::from(*bytes.split_off_first()?))
}
