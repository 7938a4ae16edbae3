//! Stack that a loop allocates in each round and never frees.

use super::routine::Growth;
use super::state::{Setting, State};
use super::value::Value;
use crate::codeobject::cfg::{Block, Cfg, Placed};
use crate::codeobject::instruction::{Instruction, Kind, Operand, Register, STACK_POINTER};
use crate::support::loops::{self, Comparison, ControlFlow, Loop};

/// Gives the growth in loops its size and its rounds, where they are constants. `states` are those on entry to each block.
pub fn measure(growth: &mut Vec<Growth>, cfg: &Cfg, states: &[Option<State>], setting: Setting<'_>) {
    let blocks = &cfg.blocks;
    let looping = cfg.on_cycles();
    let mut rises = Vec::new();
    for (index, block) in blocks.iter().enumerate().filter(|&(index, _)| looping[index]) {
        // Any other move may free what these allocate.
        let Some(found) = constant_rises(block, setting) else { return };
        rises.extend(found.into_iter().map(|rise| (index, rise)));
    }
    let successors = cfg.successors();
    let flow = ControlFlow { successors: &successors, is_cold: &cfg.cold_blocks() };
    let runs = flow.runs(|found| repeats(found, blocks, &successors, states, setting));
    growth.retain(|growth| !growth.in_loop);
    growth.extend(rises.into_iter().map(|(index, rise)| Growth { rounds: runs[index], ..rise }));
}

fn writes(placed: &Placed, register: Register) -> bool {
    placed.instruction.results.iter().any(|result| result.registers().contains(&register))
}

/// The moves of the stack pointer in `block`, if each adds a constant.
fn constant_rises(block: &Block, setting: Setting<'_>) -> Option<Vec<Growth>> {
    let mut state = State::on_entry_to_function();
    let mut top = 0;
    let mut rises = Vec::new();
    for placed in &block.instructions {
        state.step(&placed.instruction, placed.next, setting);
        if writes(placed, STACK_POINTER) {
            let Value::Stack(raised) = state.register(STACK_POINTER)? else { return None };
            let rise = u32::try_from(raised.checked_sub(top)?).ok().filter(|&rise| rise > 0)?;
            let bytes = Some(u64::from(rise / setting.stack_scale));
            rises.push(Growth { address: placed.address, bytes, in_loop: true, rounds: None });
            top = raised;
        }
    }
    Some(rises)
}

/// How often a loop repeats that compares a scalar counter with a constant.
fn repeats(
    found: &Loop,
    blocks: &[Block],
    successors: &[Vec<usize>],
    states: &[Option<State>],
    setting: Setting<'_>,
) -> Option<u64> {
    let exiting = &blocks[found.exiting];
    let (branch, before_branch) = exiting.instructions.split_last()?;
    let Kind::BranchIf(Some(branches_on)) = branch.instruction.kind else { return None };
    let repeats_on = branches_on == found.members.contains(exiting.successors.first()?);
    let test = before_branch.iter().rfind(|placed| sets_condition(&placed.instruction))?;
    let Kind::Compare(comparison) = test.instruction.kind else { return None };
    let [counter @ Operand::Registers { first: register, count: 1 }, Operand::Constant(bound), _] =
        test.instruction.sources
    else {
        return None;
    };

    let test_position = (found.position_of(found.exiting, successors)?, test.address);
    let mut step = 0;
    let mut added_before_test = 0;
    // An unrolled loop can update its counter several times a round.
    for &block in &found.members {
        for update in blocks[block].instructions.iter().filter(|placed| writes(placed, register)) {
            let addend = addend_of(&update.instruction, counter)?;
            step += addend;
            if (found.position_of(block, successors)?, update.address) < test_position {
                added_before_test += addend;
            }
        }
    }
    let mut entry = states[found.preheader].clone()?;
    entry.run(&blocks[found.preheader], setting);
    let Value::Constant(start) = entry.register(register)? else { return None };
    let first = i64::from(start as i32) + added_before_test;
    let bound = i64::from(bound as i32);
    // The instruction's signedness is not kept, and does not matter for these.
    let is_ordered = matches!(comparison, Comparison::Less | Comparison::Greater);
    if is_ordered && (first < 0 || bound < 0) {
        return None;
    }
    loops::repeats(comparison, repeats_on, first - bound, step)?.try_into().ok()
}

/// The constant that `update` adds to `counter`.
fn addend_of(update: &Instruction, counter: Operand) -> Option<i64> {
    match (update.kind, update.sources) {
        (Kind::Add, [source, Operand::Constant(bits), _]) if source == counter => Some((bits as i32).into()),
        (Kind::Subtract, [source, Operand::Constant(bits), _]) if source == counter => {
            Some(-i64::from(bits as i32))
        }
        _ => None,
    }
}

pub fn sets_condition(instruction: &Instruction) -> bool {
    matches!(instruction.kind, Kind::Compare(_)) || instruction.may_set_condition()
}
