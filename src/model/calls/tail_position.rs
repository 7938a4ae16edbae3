//! Whether a call stands where it can be a tail call.
//!
//! Upstream: `isInTailCallPosition` and `returnTypeIsEligibleForTailCall` in `CodeGen/Analysis.cpp`.

use std::iter::successors;

use crate::ir::llvm::ir::{AttributeSlot, Layout, Opcode, Shape, Type, Value};
use crate::target::RESULT_REGISTERS;

/// ABI: a result of more parts than this is returned in memory, which rules a tail call out.
const MOST_PARTS: usize = RESULT_REGISTERS as usize;
/// Limit: how many operations are looked through. Taking a result apart and joining it again needs two a part.
const MOST_STEPS: usize = 4 * MOST_PARTS;
/// ABI: the width of a flat or global pointer.
const POINTER_BITS: u64 = 64;

/// One scalar or vector within a value: the value, and the indices that lead to it.
type Part<'m> = (Value<'m>, Vec<u32>);

/// Whether a branch follows, to a block that does nothing but return.
pub fn precedes_return_block(call: Value<'_>) -> bool {
    let is_jump = |step: &Value<'_>| step.is(Opcode::Br) && step.operand_count() == 1;
    let next =
        first_effect(call.next()).filter(is_jump).and_then(|branch| branch.block()?.successors().next());
    next.and_then(|block| first_effect(block.instructions().next()))
        .is_some_and(|end| end.is(Opcode::Ret) || is_jump(&end))
}

/// Whether only a return follows, of nothing or of what the call leaves in registers anyway.
pub fn ends_function<'m>(layout: &Layout<'m>, call: Value<'m>) -> bool {
    let Some(exit) = first_effect(call.next()).filter(|step| step.is(Opcode::Ret)) else { return false };
    let Some(returned) = exit.operand(0).filter(|returned| !returned.is_undefined()) else { return true };
    let Some(caller) = call.block().and_then(|block| block.function()) else { return false };
    let extends_alike = |name| {
        caller.has_at(AttributeSlot::Result, name) == call.has_here_or_on_callee(AttributeSlot::Result, name)
    };
    let (Some(wanted), Some(given)) = (parts(returned.ty()), parts(call.ty())) else { return false };
    let is_given = |(position, path): (usize, Vec<u32>)| {
        let source = origin(layout, (returned, path));
        source.0.is_undefined()
            || given.get(position).is_some_and(|path| origin(layout, (call, path.clone())) == source)
    };
    ["zeroext", "signext", "inreg"].into_iter().all(extends_alike)
        && wanted.into_iter().enumerate().all(is_given)
}

fn first_effect(from: Option<Value<'_>>) -> Option<Value<'_>> {
    use Opcode::*;
    let has_no_effect = |step: &Value<'_>| {
        step.is_marker()
            || step.intrinsic() == Some("experimental.noalias.scope.decl")
            || matches!(step.opcode(), Some(BitCast | PtrToInt | IntToPtr | Phi | ExtractValue | InsertValue))
    };
    successors(from, |step| step.next()).find(|step| !has_no_effect(step))
}

/// The indices of each part of a type, in order.
fn parts(ty: Type<'_>) -> Option<Vec<Vec<u32>>> {
    let mut pending = vec![(ty, Vec::new())];
    let mut found = Vec::new();
    for _ in 0..MOST_STEPS {
        let Some((ty, path)) = pending.pop() else { return (found.len() <= MOST_PARTS).then_some(found) };
        let members: Vec<Type<'_>> = match ty.shape() {
            Shape::Array { element, length } => vec![element; length.min(MOST_STEPS as u64) as usize],
            Shape::Struct => ty.fields().take(MOST_STEPS).collect(),
            _ => {
                if !ty.is_void() {
                    found.push(path);
                }
                continue;
            }
        };
        let within = |(index, member)| (member, [&path[..], &[index as u32]].concat());
        pending.extend(members.into_iter().enumerate().rev().map(within));
    }
    None
}

/// Where a part comes from, through the operations that need no instruction.
fn origin<'m>(layout: &Layout<'m>, start: Part<'m>) -> Part<'m> {
    let earlier = |(value, path): &Part<'m>| {
        let operand = value.operand(0)?;
        let indices = value.indices();
        match value.opcode()? {
            Opcode::ExtractValue => Some((operand, [indices, path].concat())),
            Opcode::InsertValue => match path.strip_prefix(indices) {
                Some(within) => Some((value.operand(1)?, within.to_vec())),
                None => Some((operand, path.clone())),
            },
            Opcode::Call => {
                let is_returned = |&(position, _): &(usize, _)| {
                    value.has_here_or_on_callee(AttributeSlot::Parameter(position), "returned")
                };
                Some((value.arguments().enumerate().find(is_returned)?.1, path.clone()))
            }
            opcode => is_free_cast(layout, opcode, operand.ty(), value.ty()).then(|| (operand, path.clone())),
        }
    };
    successors(Some(start.clone()), earlier).take(MOST_STEPS).last().unwrap_or(start)
}

/// A cast between an integer and a float is not among them, although it moves no bit.
fn is_free_cast<'m>(layout: &Layout<'m>, opcode: Opcode, from: Type<'m>, to: Type<'m>) -> bool {
    let is_legal_vector = |ty: Type<'m>| matches!(ty.shape(), Shape::Vector { element, length: 2.. } if layout.bits(element) >= 16);
    match opcode {
        Opcode::BitCast => from == to || (is_legal_vector(from) && is_legal_vector(to)),
        Opcode::PtrToInt | Opcode::IntToPtr => [from, to].map(|ty| layout.bits(ty)) == [POINTER_BITS; 2],
        _ => false,
    }
}
