//! Finds registers that are stored to scratch while a load is still filling them.
//!
//! A load returns at once, and its result is there only after a wait. The compiler waits for its own loads, but takes
//! the result of inline assembly to be ready when the statement ends. A load counts as finished here whenever it may be.

use std::collections::{BTreeMap, BTreeSet};

use super::Subject;
use super::stack::Access;
use crate::codeobject::cfg::Block;
use crate::codeobject::instruction::{Address, Instruction, Kind, MemoryKind, Part, Span};
use crate::program::{AccessKind, PrematureSpill};

/// ABI: no counter goes higher, so the hardware lets no more operations be under way.
const MOST_OUTSTANDING: u8 = 63;

/// A load that has not been waited for.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Load {
    address: Address,
    registers: Span,
    /// How many operations on device memory have begun since. `None` if it does not count among them.
    later_on_device: Option<u8>,
    /// How many operations on LDS have begun since. `None` if it does not count among them.
    later_on_lds: Option<u8>,
}

pub fn find(subject: &Subject<'_>, accesses: &[Access], kinds: &[AccessKind]) -> Option<PrematureSpill> {
    let spills =
        accesses.iter().zip(kinds).filter(|(access, kind)| access.is_store && **kind != AccessKind::Object);
    let spills: BTreeSet<Address> = spills.map(|(access, _)| access.address).collect();
    if spills.is_empty() {
        return None;
    }
    let blocks = &subject.cfg.blocks;
    // For each premature store, the load and how many registers it stores.
    let mut found: BTreeMap<Address, (Address, u32)> = BTreeMap::new();
    let mut on_entry: Vec<Option<Vec<Load>>> = vec![None; blocks.len()];
    on_entry[0] = Some(Vec::new());
    let mut pending = BTreeSet::from([0]);
    while let Some(index) = pending.pop_first() {
        let mut loads = on_entry[index].clone().unwrap_or_default();
        run(&blocks[index], &mut loads, &spills, &mut found);
        for &successor in &blocks[index].successors {
            let is_new = on_entry[successor].is_none();
            if join(on_entry[successor].get_or_insert_default(), &loads) || is_new {
                pending.insert(successor);
            }
        }
    }
    let (&store, &(load, _)) = found.first_key_value()?;
    let offset = |address: Address| address.checked_sub(subject.entry?);
    Some(PrematureSpill {
        registers: found.values().map(|&(_, registers)| registers).sum(),
        load: subject.lines.at(load).cloned(),
        load_offset: offset(load),
        store_offset: offset(store),
    })
}

fn run(
    block: &Block,
    loads: &mut Vec<Load>,
    spills: &BTreeSet<Address>,
    found: &mut BTreeMap<Address, (Address, u32)>,
) {
    for placed in &block.instructions {
        let instruction = &*placed.instruction;
        if let Some(data) = instruction.stack_data().and_then(|data| data.span())
            && spills.contains(&placed.address)
            && let Some(load) = loads.iter().find(|load| overlap(load.registers, data))
        {
            found.insert(placed.address, (load.address, data.count.into()));
        }
        loads.retain_mut(|load| load.is_unfinished_after(instruction));
        if let (Some(memory), &[registers @ Span { part: Part::Whole, .. }]) =
            (instruction.memory, &*instruction.writes)
        {
            loads.push(Load {
                address: placed.address,
                registers,
                later_on_device: counts_on_device(memory).then_some(0),
                later_on_lds: counts_on_lds(memory).then_some(0),
            });
        }
    }
}

impl Load {
    fn is_unfinished_after(&mut self, instruction: &Instruction) -> bool {
        if let Some(memory) = instruction.memory {
            self.later_on_device =
                self.later_on_device.map(|later| later + u8::from(counts_on_device(memory)));
            self.later_on_lds = self.later_on_lds.map(|later| later + u8::from(counts_on_lds(memory)));
        }
        let (device, lds) = match instruction.kind {
            Kind::Wait(outstanding) => (outstanding.device, outstanding.lds),
            // A function begins by waiting for everything.
            _ if instruction.is_call() => return false,
            _ => (None, None),
        };
        // Operations finish in order, so only the latest can be among those that a wait leaves outstanding.
        let is_finished = |later: Option<u8>, left: Option<u8>| {
            later.is_some_and(|later| later >= left.unwrap_or(MOST_OUTSTANDING).min(MOST_OUTSTANDING))
        };
        !is_finished(self.later_on_device, device)
            && !is_finished(self.later_on_lds, lds)
            && !instruction.writes.iter().any(|&written| overlap(written, self.registers))
    }
}

/// Adds the loads of another path. True if that changed anything.
fn join(known: &mut Vec<Load>, other: &[Load]) -> bool {
    let mut has_changed = false;
    for load in other {
        let Some(same) = known.iter_mut().find(|known| known.address == load.address) else {
            known.push(*load);
            has_changed = true;
            continue;
        };
        let before = *same;
        same.later_on_device = same.later_on_device.min(load.later_on_device);
        same.later_on_lds = same.later_on_lds.min(load.later_on_lds);
        has_changed |= *same != before;
    }
    has_changed
}

fn counts_on_device(memory: MemoryKind) -> bool {
    matches!(memory, MemoryKind::Device | MemoryKind::Flat)
}

fn counts_on_lds(memory: MemoryKind) -> bool {
    memory != MemoryKind::Device
}

fn overlap(one: Span, other: Span) -> bool {
    one.first < other.registers().end && other.first < one.registers().end
}
