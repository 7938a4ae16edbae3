//! Where one function touches scratch, and how many registers it holds. Assembly and machine code share this.

mod lines;
mod liveness;
mod premature;
mod reaching;
mod registers;
mod slots;
mod stack;
mod values;

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use indexmap::IndexMap;
pub use lines::LineTable;
use stack::Access;

use super::cfg::{Cfg, Loops};
use super::instruction::Address;
use crate::program::{AccessKind, Inspection, LinePressure, Location, ScratchAccess, outermost_place};

/// A function to inspect, with all that its reader knows about it.
pub struct Subject<'a> {
    pub cfg: &'a Cfg,
    pub is_kernel: bool,
    /// What the stack pointer moves by for one byte of each lane.
    pub stack_scale: u32,
    /// How many registers a kernel's metadata says that it spills.
    pub stated_spills: Option<u32>,
    /// The bytes of its frame that debug information gives to variables.
    pub variables: &'a [Range<i64>],
    pub lines: &'a LineTable,
    /// Where it starts. In assembly, addresses are made up and not shown.
    pub entry: Option<Address>,
    /// An instruction's own place, then those that it is known to be inlined into.
    pub places: &'a dyn Fn(Address) -> Vec<Location>,
    /// Whether the compiler's comment calls an instruction a spill or a reload, where there are comments.
    pub is_marked_spill: &'a dyn Fn(Address) -> Option<bool>,
    pub wants_pressure: bool,
}

impl Subject<'_> {
    /// The user's outermost line, for an instruction that was inlined there.
    fn inlined_at(&self, address: Address) -> Option<Location> {
        let places = (self.places)(address);
        outermost_place(&places).filter(|&outer| self.lines.at(address) != Some(outer)).cloned()
    }
}

pub fn inspect(subject: &Subject<'_>) -> Inspection {
    let pressure = if subject.wants_pressure { pressure(subject) } else { None };
    let found = stack::accesses(subject);
    if found.is_empty() && !values::may_spill_scalars(subject) {
        return Inspection { pressure, ..Inspection::default() };
    }
    let kinds = slots::kinds(&found, subject);
    let loops = Loops::of(subject.cfg);
    let spilled = values::find(subject, &loops, &found, &kinds);
    Inspection {
        accesses: grouped(subject, &loops, &found, &kinds),
        pressure,
        spilled_values: spilled.vectors,
        spilled_scalars: spilled.scalars,
        spill_sources: spilled.sources,
        premature_spill: premature::find(subject, &found, &kinds),
    }
}

fn grouped(
    subject: &Subject<'_>,
    loops: &Loops,
    found: &[Access],
    kinds: &[AccessKind],
) -> Vec<ScratchAccess> {
    let with_lines = LazyCell::new(|| instructions_with_lines(subject, loops));
    let mut groups: IndexMap<_, ScratchAccess> = IndexMap::new();
    for (access, kind) in found.iter().zip(kinds.iter().copied()) {
        let innermost_loop = loops.innermost[access.block];
        let loop_depth = loops.depths[access.block];
        let location = subject.lines.at(access.address);
        let neighbour = match location {
            Some(_) => None,
            None => {
                with_lines.get(&innermost_loop).and_then(|candidates| nearest(candidates, access.address))
            }
        };
        let near = neighbour.and_then(|address| subject.lines.at(address));
        // With no line at all, each loop is a place of its own.
        let unplaced_loop = if location.or(near).is_none() { innermost_loop } else { None };
        let group = groups.entry((location, near, unplaced_loop, loop_depth, kind)).or_insert_with(|| {
            ScratchAccess {
                location: location.cloned(),
                near: near.cloned(),
                inlined_at: subject.inlined_at(neighbour.unwrap_or(access.address)),
                offset: subject.entry.and_then(|entry| access.address.checked_sub(entry)),
                loop_depth,
                kind,
                loads: 0,
                stores: 0,
                stored_registers: 0,
            }
        });
        if access.is_store {
            group.stores += 1;
            group.stored_registers += u32::from(access.data.count);
        } else {
            group.loads += 1;
        }
    }
    let mut accesses: Vec<_> = groups.into_values().collect();
    accesses.sort_by_key(|access| Reverse((access.loop_depth, access.loads + access.stores)));
    accesses
}

/// The addresses that have a source line, by their innermost loop.
fn instructions_with_lines(subject: &Subject<'_>, loops: &Loops) -> BTreeMap<Option<usize>, Vec<Address>> {
    let mut by_loop: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (block, &innermost) in subject.cfg.blocks.iter().zip(&loops.innermost) {
        let pairs_as_one = block.instructions.chunk_by(|one, other| one.next == other.next);
        let addresses = pairs_as_one.map(|issued| issued[0].address);
        by_loop.entry(innermost).or_default().extend(addresses.filter(|&at| subject.lines.at(at).is_some()));
    }
    by_loop
}

fn nearest(candidates: &[Address], address: Address) -> Option<Address> {
    let after = candidates.partition_point(|&candidate| candidate < address);
    let around = &candidates[after.saturating_sub(1)..candidates.len().min(after + 1)];
    around.iter().copied().min_by_key(|candidate| candidate.abs_diff(address))
}

fn pressure(subject: &Subject<'_>) -> Option<Vec<LinePressure>> {
    let mut by_line: IndexMap<_, (Option<&Location>, u32), rustc_hash::FxBuildHasher> = IndexMap::default();
    for (address, live) in liveness::live_registers(subject.cfg, subject.is_kernel)? {
        let location = subject.lines.at(address);
        // Comparing a path for each instruction would take longer than all the rest. Each reader shares its own.
        let key = location.map(|location| (location.file.as_ptr(), location.line));
        let (_, most) = by_line.entry(key).or_insert((location, 0));
        *most = live.max(*most);
    }
    let mut by_place: BTreeMap<Option<Location>, u32> = BTreeMap::new();
    for (location, live) in by_line.into_values() {
        let most = by_place.entry(location.map(Location::whole_line)).or_default();
        *most = live.max(*most);
    }
    Some(by_place.into_iter().map(|(location, live_vgprs)| LinePressure { location, live_vgprs }).collect())
}
