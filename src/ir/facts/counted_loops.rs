//! How often the blocks of a function run, in loops that count from one constant to another.

use super::flow::Flow;
use crate::ir::llvm::ir::{Opcode, Value};
use crate::support::loops::{self, Comparison, ControlFlow, Loop};

/// For each block, how often it runs once its outermost loop is entered, if that is a constant.
pub fn runs(flow: &Flow<'_>) -> Vec<Option<u64>> {
    let is_cold = Vec::from_iter((0..flow.blocks.len()).map(|block| flow.is_cold(block)));
    ControlFlow { successors: &flow.successors, is_cold: &is_cold }.runs(|found| repeats(flow, found))
}

fn repeats(flow: &Flow<'_>, found: &Loop) -> Option<u64> {
    let branch = flow.blocks[found.exiting].terminator().filter(|branch| branch.is(Opcode::Br))?;
    let test = branch.operand(0)?;
    let predicate = test.integer_predicate()?;
    let stays_if_true = found.members.contains(flow.successors[found.exiting].first()?);
    let (first, step) = counter(flow, found, test.operand(0)?)?;
    let bound = test.operand(1)?.integer()?;
    // Constants are read as signed.
    let is_ordered = matches!(predicate.comparison, Comparison::Less | Comparison::Greater);
    if is_ordered && !predicate.is_signed && (first < 0 || bound < 0) {
        return None;
    }
    let repeats_on = stays_if_true != predicate.is_negated;
    loops::repeats(predicate.comparison, repeats_on, first.checked_sub(bound)?, step)?.try_into().ok()
}

/// What `value` is in the first round, and what each round adds to it.
fn counter<'m>(flow: &Flow<'m>, found: &Loop, value: Value<'m>) -> Option<(i64, i64)> {
    if value.is(Opcode::Load) {
        return counter_in_memory(flow, found, value);
    }
    let (phi, offset) = plus_constant(value).unwrap_or((value, 0));
    if !phi.is(Opcode::Phi) || flow.block_of(phi) != found.spine[0] {
        return None;
    }
    let coming_from = |block: usize| phi.incoming().find(|&(_, from)| flow.number(from) == block);
    let start = coming_from(found.preheader)?.0.integer()?;
    let (stepped, step) = plus_constant(coming_from(*found.spine.last()?)?.0)?;
    if stepped != phi {
        return None;
    }
    Some((start.checked_add(offset)?, step))
}

/// Unoptimized code keeps its counter in an alloca: set before the loop, tested by `load`, and then updated once a round.
fn counter_in_memory<'m>(flow: &Flow<'m>, found: &Loop, load: Value<'m>) -> Option<(i64, i64)> {
    let address = load.operand(0)?;
    let variable = address.without_casts();
    if !variable.is(Opcode::Alloca) {
        return None;
    }
    let mut start = None;
    let mut update = None;
    let others = variable.users().filter(|&user| user != address && address != variable);
    for user in address.users().chain(others).filter(|user| !user.is_marker()) {
        // Any other use could change it unseen.
        if !user.is_simple_access() || (user.is(Opcode::Store) && user.operand(1) != Some(address)) {
            return None;
        }
        let block = flow.block_of(user);
        let slot = if found.members.contains(&block) { &mut update } else { &mut start };
        let counts = found.members.contains(&block) || block == found.preheader;
        if user.is(Opcode::Store) && counts && slot.replace(user).is_some() {
            return None;
        }
    }
    let position = |instruction| found.position_of(flow.block_of(instruction), &flow.successors);
    let (previous, step) = plus_constant(update?.operand(0)?)?;
    let is_own_value =
        previous.is(Opcode::Load) && previous.operand(0) == Some(address) && position(previous).is_some();
    if !is_own_value || position(load)? >= position(update?)? {
        return None;
    }
    Some((start?.operand(0)?.integer()?, step))
}

fn plus_constant(value: Value<'_>) -> Option<(Value<'_>, i64)> {
    let addend = match value.opcode()? {
        Opcode::Add => value.operand(1)?.integer()?,
        Opcode::Sub => value.operand(1)?.integer()?.checked_neg()?,
        _ => return None,
    };
    Some((value.operand(0)?, addend))
}
