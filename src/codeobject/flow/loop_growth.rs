//! Stack that a loop allocates in each round and never frees.

use super::routine::Growth;
use super::state::{Setting, State};
use super::value::Value;
use crate::codeobject::cfg::{Block, Cfg, Placed};
use crate::codeobject::instruction::{Instruction, Kind, Operand, Register, STACK_POINTER};
use crate::support::loops::{self, Comparison, ControlFlow, Loop, only};

/// Gives the growth in loops its size and its rounds, where they are constants. `states` are those on entry to each block.
pub fn measure(growth: &mut Vec<Growth>, cfg: &Cfg, states: &[Option<State>], setting: Setting<'_>) {
    let blocks = &cfg.blocks;
    let looping = cfg.on_cycles();
    let mut moves = Vec::new();
    for (index, block) in blocks.iter().enumerate() {
        if looping[index] && block.instructions.iter().any(|placed| writes(placed, STACK_POINTER)) {
            // Any other move may free what these allocate.
            let Some(bytes) = constant_rise(block, setting) else { return };
            moves.push((index, bytes));
        }
    }
    let successors = cfg.successors();
    let flow = ControlFlow { successors: &successors, is_cold: &cfg.cold_blocks() };
    let runs = flow.runs(|found| repeats(found, blocks, states, setting));
    growth.retain(|growth| !growth.in_loop);
    for (index, bytes) in moves {
        let first = blocks[index].instructions.iter().find(|placed| writes(placed, STACK_POINTER));
        let rounds = runs[index];
        growth.extend(first.map(|first| Growth {
            address: first.address,
            bytes: Some(bytes),
            in_loop: true,
            rounds,
        }));
    }
}

fn writes(placed: &Placed, register: Register) -> bool {
    placed.instruction.results.iter().any(|result| result.registers().contains(&register))
}

fn after(block: &Block, mut state: State, setting: Setting<'_>) -> State {
    for placed in &block.instructions {
        state.step(&placed.instruction, placed.next, setting);
    }
    state
}

/// What `block` adds to the stack pointer, in bytes of one lane.
fn constant_rise(block: &Block, setting: Setting<'_>) -> Option<u64> {
    match after(block, State::on_entry_to_function(), setting).register(STACK_POINTER)? {
        Value::Stack(rise @ 1..) => Some(u64::from(rise.unsigned_abs() / setting.stack_scale)),
        _ => None,
    }
}

/// How often a loop repeats that compares a scalar counter with a constant.
fn repeats(found: &Loop, blocks: &[Block], states: &[Option<State>], setting: Setting<'_>) -> Option<u64> {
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

    let all = found
        .members
        .iter()
        .flat_map(|&block| blocks[block].instructions.iter().map(move |placed| (block, placed)));
    let (updating, update) = only(all.filter(|(_, placed)| writes(placed, register)))?;
    let step = match (update.instruction.kind, update.instruction.sources) {
        (Kind::Add, [source, Operand::Constant(step), _]) if source == counter => i64::from(step as i32),
        (Kind::Subtract, [source, Operand::Constant(step), _]) if source == counter => {
            -i64::from(step as i32)
        }
        _ => return None,
    };
    let position = |block: usize| found.spine.iter().position(|&member| member == block);
    let is_updated_first = (position(updating)?, update.address) < (position(found.exiting)?, test.address);
    let entry = after(&blocks[found.preheader], states[found.preheader].clone()?, setting);
    let Value::Constant(start) = entry.register(register)? else { return None };
    let first = i64::from(start as i32) + if is_updated_first { step } else { 0 };
    let bound = i64::from(bound as i32);
    // The instruction's signedness is not kept, and does not matter for these.
    let is_ordered = matches!(comparison, Comparison::Less | Comparison::Greater);
    if is_ordered && (first < 0 || bound < 0) {
        return None;
    }
    loops::repeats(comparison, repeats_on, first - bound, step)?.try_into().ok()
}

fn sets_condition(instruction: &Instruction) -> bool {
    matches!(instruction.kind, Kind::Compare(_)) || instruction.may_set_condition()
}
