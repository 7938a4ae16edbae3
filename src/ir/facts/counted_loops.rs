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

fn plus_constant(value: Value<'_>) -> Option<(Value<'_>, i64)> {
    let addend = match value.opcode()? {
        Opcode::Add => value.operand(1)?.integer()?,
        Opcode::Sub => value.operand(1)?.integer()?.checked_neg()?,
        _ => return None,
    };
    Some((value.operand(0)?, addend))
}
