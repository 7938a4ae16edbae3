//! How far up its stack a function reaches, which is the least that its frame can be.

use super::state::{Setting, Slot, State};
use super::value::Value;
use crate::codeobject::cfg::Block;
use crate::codeobject::instruction::{Instruction, Kind, STACK_POINTER};
use crate::support::loops::repeats;

/// Rounds of a loop that are run to see that its counter and its addresses move evenly.
const ROUNDS: usize = 3;

/// The end of what `access` reads or writes, from the stack pointer on entry, if that is known.
pub fn end_of(access: &Instruction, state: &State, setting: Setting<'_>) -> Option<i64> {
    let data = access.stack_data()?;
    let Slot::FromEntry(offset @ 0..) = state.slot(access, setting)? else { return None };
    // Of the last register, one byte at least is transferred.
    Some(i64::from(offset) + 4 * (data.registers().len() as i64 - 1) + 1)
}

/// How far above the stack pointer `access` writes, as it does for an argument that is passed on the stack.
pub fn end_of_argument(access: &Instruction, state: &State, setting: Setting<'_>) -> Option<u64> {
    if !matches!(access.kind, Kind::StoreStack(_)) {
        return None;
    }
    let scale = setting.stack_scale as i32;
    let above = match (state.slot(access, setting)?, state.register(STACK_POINTER)?) {
        (Slot::Absolute(offset), Value::Constant(top)) => offset.checked_sub(top as i32 / scale)?,
        (Slot::FromEntry(offset), Value::Stack(top)) => offset.checked_sub(top / scale)?,
        _ => return None,
    };
    Some((u64::try_from(above).ok()? + 4 * access.sources[2].registers().len() as u64) / 4 * 4)
}

/// The furthest [`end_of`] in a block that repeats, as one that fills an array does: over all rounds if their number
/// is a constant, else for the first.
pub fn end_of_loop(block: &Block, mut state: State, setting: Setting<'_>) -> Option<i64> {
    let branch =
        block.instructions.last().filter(|last| last.target == Some(block.instructions[0].address))?;
    let Kind::BranchIf(Some(repeats_on)) = branch.instruction.kind else { return None };
    let mut ends: [Vec<Option<i64>>; ROUNDS] = Default::default();
    let mut tests = [None; ROUNDS];
    for (ends, test) in ends.iter_mut().zip(&mut tests) {
        for placed in &block.instructions {
            let instruction = &placed.instruction;
            if let Kind::Compare(comparison) = instruction.kind {
                let operand = |index: usize| match state.value(instruction.sources[index])? {
                    Value::Constant(bits @ ..=0x7fff_ffff) => Some(i64::from(bits)),
                    _ => None,
                };
                *test = operand(0).zip(operand(1)).map(|(left, right)| (comparison, left - right));
            } else if instruction.may_set_condition() {
                *test = None;
            }
            ends.push(end_of(instruction, &state, setting));
            state.step(instruction, placed.next, setting);
        }
    }
    let counter = tests[0].zip(progression(tests.map(|test| Some(test?.1))));
    let repeats =
        counter.and_then(|((comparison, _), (first, step))| repeats(comparison, repeats_on, first, step));
    let furthest = |index: usize| {
        let (first, stride) = progression(std::array::from_fn(|round| ends[round][index]))?;
        first.checked_add(stride.max(0).checked_mul(repeats.unwrap_or(0))?)
    };
    (0..block.instructions.len()).filter_map(furthest).max().filter(|&end| end <= i32::MAX.into())
}

/// The first value and the step, if all are known and the steps are equal.
fn progression([first, second, third]: [Option<i64>; ROUNDS]) -> Option<(i64, i64)> {
    (second? - first? == third? - second?).then_some((first?, second? - first?))
}
