//! How far up its stack a function reaches, which is the least that its frame can be.

use rustc_hash::FxHashSet;

use super::loop_growth::sets_condition;
use super::state::{Setting, Slot, State};
use super::value::Value;
use crate::codeobject::cfg::{Block, Cfg};
use crate::codeobject::instruction::{Instruction, Kind, STACK_POINTER};
use crate::support::loops::{Comparison, ControlFlow, Loop, repeats};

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

/// The furthest [`end_of`] in the loops of a function, such as one that fills an array. `states` are those on entry to
/// each block.
pub fn end_of_loops(cfg: &Cfg, states: &[Option<State>], setting: Setting<'_>) -> Option<i64> {
    let successors = cfg.successors();
    let flow = ControlFlow { successors: &successors, is_cold: &cfg.cold_blocks() };
    let mut loops = Vec::from_iter(flow.simple_loops().filter(|found| found.members.len() > 1));
    // A block that repeats itself counts whatever lies around it.
    for block in 1..successors.len() {
        if successors[block].contains(&block) && successors[block - 1].contains(&block) {
            let members = FxHashSet::from_iter([block]);
            loops.push(Loop { members, preheader: block - 1, spine: vec![block], exiting: block });
        }
    }
    let end = |found: &Loop| {
        let mut entry = states[found.preheader].clone()?;
        entry.run(&cfg.blocks[found.preheader], setting);
        end_of_loop(found, &cfg.blocks, &successors, entry, setting)
    };
    loops.iter().filter_map(end).max()
}

/// It covers all rounds if their number is a constant, and otherwise the first.
fn end_of_loop(
    found: &Loop,
    blocks: &[Block],
    successors: &[Vec<usize>],
    mut state: State,
    setting: Setting<'_>,
) -> Option<i64> {
    let exiting = &blocks[found.exiting];
    let Kind::BranchIf(Some(branches_on)) = exiting.instructions.last()?.instruction.kind else {
        return None;
    };
    let repeats_on = branches_on == found.members.contains(exiting.successors.first()?);
    let mut round = found.spine.clone();
    round.retain(|&block| found.position_of(block, successors).is_some());
    let exit = round.iter().position(|&block| block == found.exiting)?;
    let optional = found.members.iter().filter(|block| !round.contains(block));
    let results =
        optional.flat_map(|&block| &blocks[block].instructions).flat_map(|placed| placed.instruction.results);
    let unsure = FxHashSet::from_iter(results.flat_map(|result| result.registers()));

    let mut ends: [Vec<Option<i64>>; ROUNDS] = Default::default();
    let mut tests = [None; ROUNDS];
    for (ends, test) in ends.iter_mut().zip(&mut tests) {
        for (position, &block) in round.iter().enumerate() {
            for &register in &unsure {
                state.forget(register);
            }
            for placed in &blocks[block].instructions {
                let instruction = &placed.instruction;
                if position == exit && sets_condition(instruction) {
                    *test = comparison_of_constants(instruction, &state);
                }
                // The last round ends at the exit.
                if position <= exit {
                    ends.push(end_of(instruction, &state, setting));
                }
                state.step(instruction, placed.next, setting);
            }
        }
    }
    let counter = tests[0].zip(progression(tests.map(|test| Some(test?.1))));
    let repeats =
        counter.and_then(|((comparison, _), (first, step))| repeats(comparison, repeats_on, first, step));
    let furthest = |index: usize| {
        let (first, stride) = progression(std::array::from_fn(|round| ends[round][index]))?;
        first.checked_add(stride.max(0).checked_mul(repeats.unwrap_or(0))?)
    };
    (0..ends[0].len()).filter_map(furthest).max().filter(|&end| end <= i32::MAX.into())
}

/// What `instruction` compares, and by how much its left side exceeds its right.
fn comparison_of_constants(instruction: &Instruction, state: &State) -> Option<(Comparison, i64)> {
    let Kind::Compare(comparison) = instruction.kind else { return None };
    let operand = |index: usize| match state.value(instruction.sources[index])? {
        Value::Constant(bits @ ..=0x7fff_ffff) => Some(i64::from(bits)),
        _ => None,
    };
    Some((comparison, operand(0)? - operand(1)?))
}

/// The first value and the step, if all are known and the steps are equal.
fn progression([first, second, third]: [Option<i64>; ROUNDS]) -> Option<(i64, i64)> {
    (second? - first? == third? - second?).then_some((first?, second? - first?))
}
