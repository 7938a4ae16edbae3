//! Which pointers a call can go through, given the addresses that it may have loaded them from.

use std::collections::BTreeSet;
use std::ops::Range;

use super::memory::Memory;
use super::routine::{Destination, Routine};
use super::value::Slots;
use crate::codeobject::instruction::Address;

const POINTER_BYTES: u32 = 8;
/// What LLVM gives a variable of more than 16 bytes.
const TABLE_ALIGNMENT: u32 = 16;
/// Compilers fold `table[i - 2]` into the base, which then lies before the table: taken to be by at most so many entries.
const MOST_ENTRIES_BEFORE: u32 = 4;
/// Where no other table is near, by at most so many bytes.
pub const MOST_BYTES_BEFORE: u32 = 4096;

pub struct Reach {
    pub pointers: Vec<Address>,
    /// False if it can reach others too.
    pub is_complete: bool,
}

pub struct Tables<'a> {
    memory: &'a Memory,
    /// Every address that some code computes. They tell whose base an ambiguous one is.
    bases: BTreeSet<Address>,
    /// Whether the eight bytes at an address that holds no pointer are zero.
    is_null: &'a dyn Fn(Address) -> bool,
}

impl<'a> Tables<'a> {
    pub fn new<'r>(
        memory: &'a Memory,
        routines: impl Iterator<Item = &'r Routine>,
        is_null: &'a dyn Fn(Address) -> bool,
    ) -> Self {
        let bases =
            routines.flat_map(|routine| &routine.taken).chain(memory.pointers.values()).copied().collect();
        Self { memory, bases, is_null }
    }

    pub fn reach(&self, destination: &Destination) -> Reach {
        let mut reach = Reach { pointers: Vec::new(), is_complete: true };
        match destination {
            Destination::Address(address) => reach.pointers.push(*address),
            Destination::Among(choices) => {
                for slots in choices.slots() {
                    reach.is_complete &= slots.index == Default::default();
                    reach.pointers.push(slots.base);
                }
            }
            Destination::Table(choices) => {
                for &slots in choices.slots() {
                    reach.is_complete &= self.add_entries(slots, &mut reach.pointers).is_some();
                }
            }
            Destination::Unknown => reach.is_complete = false,
        }
        reach
    }

    /// `None` if those that it adds may not be all.
    fn add_entries(&self, slots: Slots, pointers: &mut Vec<Address>) -> Option<()> {
        let memory = self.memory;
        let stride = slots.index.stride;
        let first = slots.base.wrapping_add_signed(slots.index.offset);
        if stride == 0 {
            if !memory.is_constant(first) && !memory.got.contains(&first) {
                return None;
            }
            pointers.push(*memory.pointers.get(&first)?);
            return Some(());
        }
        let (extent, is_whole) = match self.table_for(slots) {
            Some(table) => (table, true),
            None => (self.unnamed_entries(slots)?, false),
        };
        if !memory.is_constant(extent.start) {
            return None;
        }
        let is_selected = |slot: Address| (i64::from(slot) - i64::from(first)) % i64::from(stride) == 0;
        pointers.extend(
            memory.pointers.range(extent.clone()).filter(|&(&slot, _)| is_selected(slot)).map(|(_, to)| to),
        );
        // A smaller stride says nothing of which field is read, and the other fields may be numbers.
        let mut words = extent
            .step_by(POINTER_BYTES as usize)
            .filter(|&slot| stride >= POINTER_BYTES && is_selected(slot));
        (is_whole && words.all(|slot| memory.pointers.contains_key(&slot) || (self.is_null)(slot)))
            .then_some(())
    }

    /// The variable that is indexed from this base: the one that holds it, or the next.
    fn table_for(&self, Slots { base, index }: Slots) -> Option<Range<Address>> {
        let memory = self.memory;
        let holder =
            memory.variable_at(base).filter(|extent| memory.pointers.range(extent.clone()).next().is_some());
        let rest = holder.as_ref().map_or(base, |extent| extent.end)..;
        let next = memory.pointers.range(rest).next().and_then(|(&slot, _)| memory.variable_at(slot));
        let Some(holder) = holder else {
            let is_near = |next: &Range<Address>| next.start.wrapping_sub(base) <= MOST_BYTES_BEFORE;
            return next.filter(is_near);
        };
        let reach = index.stride.max(POINTER_BYTES).saturating_mul(MOST_ENTRIES_BEFORE);
        let Some(next) = next.filter(|next| next.start.wrapping_sub(base) <= reach) else {
            return Some(holder);
        };
        // A compiler drops a table that nothing uses, so each of the two has a base: this one, or another.
        let next_has_another = self.bases.range(base..next.end.max(base)).any(|&other| other != base);
        let holder_has_another = self.bases.range(holder.start.saturating_sub(reach)..base).any(|&other| {
            other >= holder.start || memory.variable_at(other).is_none_or(|before| before.start != other)
        });
        match (base != holder.start && holder_has_another, next_has_another) {
            (false, true) => Some(holder),
            (true, false) => Some(next),
            _ => None,
        }
    }

    /// With no symbol to say where a table ends: the pointers from its base up to the next address that code computes.
    fn unnamed_entries(&self, Slots { base, index }: Slots) -> Option<Range<Address>> {
        if self.memory.variable_at(base).is_some() {
            return None;
        }
        let is_entry =
            |slot: &Address| self.memory.pointers.contains_key(slot) && !self.memory.got.contains(slot);
        let next_base = self.bases.range(base.checked_add(1)?..).next().copied().unwrap_or(Address::MAX);
        // That may be the base of `table[i + 1]`, whose table starts one entry earlier.
        let limit = next_base - next_base % TABLE_ALIGNMENT;

        let mut start = base.checked_add_signed(index.offset)?;
        // A table is aligned. A base that is not may be that of `table[i - 1]`, and hold another table's last entry.
        if is_entry(&start.wrapping_sub(POINTER_BYTES)) && !start.is_multiple_of(TABLE_ALIGNMENT) {
            start = start.checked_add(POINTER_BYTES)?;
        }
        let slots_from = |first| (first..limit).step_by(index.stride.max(POINTER_BYTES) as usize);
        // The base may also lie before all pointers, or the first entries be null.
        let first = slots_from(start).take(MOST_ENTRIES_BEFORE as usize + 1).find(is_entry)?;
        let last = slots_from(first).take_while(is_entry).last()?;
        Some(first..last.checked_add(POINTER_BYTES)?)
    }
}
