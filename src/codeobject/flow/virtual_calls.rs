//! The vtable slot that a call goes through: it loads a pointer, then its target at a constant offset from that.

use rustc_hash::FxHashMap;

use super::routine::{CallSite, Destination};
use crate::codeobject::cfg::{Block, Cfg};
use crate::codeobject::instruction::{ExecChange, Instruction, Kind, Operand, Register};

const POINTER_BYTES: u32 = 8;
/// A vtable's functions follow the offset to the object's top and the pointer to its type.
const HEADER_BYTES: u32 = 16;
/// A class has few bases. More runs of functions than this are no vtable's.
const MOST_ADDRESS_POINTS: usize = 64;

/// The registers that hold the low half of a loaded pointer, each with its offset from the loaded pointer before it.
type Loaded = FxHashMap<Register, Option<u32>>;

/// Sets the slot of each call whose target is not known, if every path to it shows the same.
pub(super) fn add_slots(calls: &mut [CallSite], cfg: &Cfg) {
    if !calls.iter().any(|call| call.target == Destination::Unknown) {
        return;
    }
    for (block, loaded) in cfg.blocks.iter().zip(loaded_on_entry(cfg)) {
        let Some(mut loaded) = loaded else { continue };
        for placed in &block.instructions {
            if let Ok(index) = calls.binary_search_by_key(&placed.address, |call| call.address)
                && calls[index].target == Destination::Unknown
            {
                calls[index].vtable_slot = held_by(&loaded, placed.instruction.sources[0]).flatten();
            }
            step(&mut loaded, &placed.instruction);
        }
    }
}

fn loaded_on_entry(cfg: &Cfg) -> Vec<Option<Loaded>> {
    let mut states = vec![None; cfg.blocks.len()];
    let Some(first) = states.first_mut() else { return states };
    *first = Some(Loaded::default());
    let mut pending = vec![0];
    while let Some(index) = pending.pop() {
        let mut loaded = states[index].clone().unwrap_or_default();
        for placed in &cfg.blocks[index].instructions {
            step(&mut loaded, &placed.instruction);
        }
        for &successor in &cfg.blocks[index].successors {
            if successor == index && serves_lanes_in_turn(&cfg.blocks[index]) {
                continue;
            }
            let before = states[successor].as_ref().map(Loaded::len);
            let joined = states[successor].get_or_insert_with(|| loaded.clone());
            joined.retain(|register, slot| loaded.get(register) == Some(slot));
            if before != Some(joined.len()) {
                pending.push(successor);
            }
        }
    }
    states
}

/// Whether it is the loop round a call whose pointer differs by lane. Each round finds its lanes' registers as on entry.
fn serves_lanes_in_turn(block: &Block) -> bool {
    block.instructions.iter().any(|placed| placed.instruction.exec == Some(ExecChange::Flip))
}

fn held_by(loaded: &Loaded, operand: Operand) -> Option<Option<u32>> {
    loaded.get(&operand.registers().next()?).copied()
}

fn step(loaded: &mut Loaded, instruction: &Instruction) {
    let source = instruction.sources[0];
    let results = instruction.results[0].registers();
    let gained: Vec<(Register, Option<u32>)> = match instruction.kind {
        Kind::Copy | Kind::FirstLane => {
            results.zip(source.registers()).filter_map(|(to, from)| Some((to, *loaded.get(&from)?))).collect()
        }
        Kind::Load | Kind::LoadStack(_) => {
            let first = held_by(loaded, source).and(constant_offset(instruction));
            let offsets = (0..).map(|pair| first?.checked_add(pair * POINTER_BYTES));
            results.step_by(2).zip(offsets).collect()
        }
        _ => Vec::new(),
    };
    for register in instruction.results.iter().flat_map(|result| result.registers()) {
        loaded.remove(&register);
    }
    loaded.extend(gained);
}

fn constant_offset(load: &Instruction) -> Option<u32> {
    match load.sources[1] {
        Operand::Absent => load.offset.try_into().ok(),
        Operand::Constant(bytes) => bytes.checked_add_signed(load.offset),
        _ => None,
    }
}

/// The slots that each entry of a vtable can have, given where its pointers lie in it, in rising order.
///
/// Each base class has its own run of functions, after words that are no pointers.
pub fn vtable_slots(offsets: &[u32]) -> impl Iterator<Item = Vec<u32>> {
    let runs = offsets.chunk_by(|&earlier, &later| later.checked_sub(earlier) == Some(POINTER_BYTES));
    let address_points =
        Vec::from_iter(runs.map(|run| run[0]).take(MOST_ADDRESS_POINTS).chain([HEADER_BYTES]));
    offsets
        .iter()
        .map(move |offset| address_points.iter().filter_map(|&point| offset.checked_sub(point)).collect())
}
