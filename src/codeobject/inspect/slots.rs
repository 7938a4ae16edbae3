//! Tells what each scratch instruction is for. Machine code does not say, so this goes by how frames are laid out:
//! saved registers, then objects, then spill slots, each of which is written and read at a constant offset.

use std::cmp::Reverse;
use std::ops::BitOr;

use rustc_hash::FxHashSet;

use super::Subject;
use super::registers::RegisterSet;
use super::stack::Access;
use crate::program::AccessKind;
use crate::target::WORD;

/// The bytes of a store and a wait.
const NEXT_INSTRUCTIONS: u32 = 16;
/// Well below the 64 that a function gets at the least, unless an attribute says otherwise.
const FEW_VGPRS: u32 = 48;

pub fn kinds(accesses: &[Access], subject: &Subject<'_>) -> Vec<AccessKind> {
    let in_frame = || accesses.iter().filter(|access| !access.is_outgoing);
    let words_of = |wanted: fn(&Access) -> bool| -> FxHashSet<i64> {
        in_frame().filter(|access| wanted(access)).flat_map(words).collect()
    };
    let saved = words_of(|access| access.saves_register);
    let stored = words_of(|access| access.is_store);
    let loaded = words_of(|access| !access.is_store);
    let is_variable = |offset: i64| subject.variables.iter().any(|variable| variable.contains(&offset));
    let may_be_spill = |access: &Access| {
        let is_paired = words(access).any(|word| stored.contains(&word) && loaded.contains(&word));
        !access.is_outgoing
            && is_paired
            && access.offset.is_some_and(|at| !is_variable(at) && !saved.contains(&at))
    };
    let has_unplaced_objects =
        subject.variables.is_empty() && in_frame().any(|access| access.offset.is_none());
    let is_unclear =
        subject.stated_spills.is_none() && (has_unplaced_objects || is_unoptimized(accesses, subject));
    let first_spill = match subject.stated_spills {
        Some(count) => {
            lowest_of_top(in_frame().filter(|access| access.is_store && may_be_spill(access)), count)
        }
        None => i64::MIN,
    };
    let kind = |access: &Access| match access.offset {
        Some(offset) if !access.is_outgoing && saved.contains(&offset) => AccessKind::SavedRegister,
        _ if access.is_marked_spill == Some(true) => AccessKind::Spill,
        _ if access.is_marked_spill == Some(false) || !may_be_spill(access) => AccessKind::Object,
        Some(offset) if offset < first_spill => AccessKind::Object,
        _ if is_unclear => AccessKind::Unknown,
        _ => AccessKind::Spill,
    };
    accesses.iter().map(kind).collect()
}

/// An `optnone` function keeps every variable in a slot, which looks like a spill. It gives itself away by loading
/// what it has just stored while it has registers to spare.
fn is_unoptimized(accesses: &[Access], subject: &Subject<'_>) -> bool {
    let reloads_at_once = |pair: &[Access]| {
        let is_same_slot = pair[0].offset.is_some() && pair[0].offset == pair[1].offset;
        pair[0].is_store
            && !pair[1].is_store
            && is_same_slot
            && pair[1].address - pair[0].address <= NEXT_INSTRUCTIONS
    };
    let writes = subject.cfg.instructions().map(|placed| RegisterSet::of(&placed.instruction.writes));
    accesses.windows(2).any(reloads_at_once)
        && writes.fold(RegisterSet::default(), BitOr::bitor).count() < FEW_VGPRS
}

fn words(access: &Access) -> impl Iterator<Item = i64> + use<> {
    let count = i64::from(access.data.count);
    access.offset.into_iter().flat_map(move |start| (0..count).map(move |word| start + word * WORD as i64))
}

/// Where the highest slots begin that `count` registers are stored to.
fn lowest_of_top<'a>(stores: impl Iterator<Item = &'a Access>, count: u32) -> i64 {
    let mut stores: Vec<&Access> = stores.collect();
    stores.sort_by_key(|store| Reverse(store.offset));
    let mut lowest = i64::MAX;
    let mut left = count;
    for store in stores {
        let Some(rest) = left.checked_sub(store.data.count.into()) else { break };
        lowest = store.offset.unwrap_or(lowest);
        left = rest;
    }
    lowest
}
