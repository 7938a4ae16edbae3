//! Whether a call stands where it can be a tail call, by the back end's own test.

use std::iter::successors;

use super::{calls, promotion};
use crate::llvm::ir::{AttributeSlot, Layout, Opcode, Shape, Type, Value};

/// A result of more parts than this is returned in memory, which rules a tail call out.
const MOST_PARTS: usize = 32;
/// How many operations are looked through. Taking a result apart and joining it again needs two a part.
const MOST_STEPS: usize = 4 * MOST_PARTS;
const POINTER_BITS: u64 = 64;

/// One scalar or vector within a value: the value, and the indices that lead to it.
type Part<'m> = (Value<'m>, Vec<u32>);

/// Whether a branch follows, to a block that does nothing but return.
pub fn precedes_return_block(call: Value<'_>) -> bool {
    let is_jump = |step: &Value<'_>| step.is(Opcode::LLVMBr) && step.operand_count() == 1;
    let next =
        first_effect(call.next()).filter(is_jump).and_then(|branch| branch.block()?.successors().next());
    next.and_then(|block| first_effect(block.instructions().next()))
        .is_some_and(|end| end.is(Opcode::LLVMRet) || is_jump(&end))
}

/// Whether only a return follows, of nothing or of what the call leaves in registers anyway.
pub fn ends_function<'m>(layout: &Layout<'m>, call: Value<'m>) -> bool {
    let Some(exit) = first_effect(call.next()).filter(|step| step.is(Opcode::LLVMRet)) else { return false };
    let Some(returned) = exit.operand(0).filter(|returned| !returned.is_undefined()) else { return true };
    let Some(caller) = call.block().and_then(|block| block.function()) else { return false };
    let extends_alike =
        |name| caller.has_at(AttributeSlot::Result, name) == calls::has(call, AttributeSlot::Result, name);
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
        promotion::is_marker(*step)
            || step.intrinsic() == Some("experimental.noalias.scope.decl")
            || matches!(
                step.opcode(),
                Some(
                    LLVMBitCast | LLVMPtrToInt | LLVMIntToPtr | LLVMPHI | LLVMExtractValue | LLVMInsertValue
                )
            )
    };
    successors(from, |step| step.next()).find(|step| !has_no_effect(step))
}

/// The indices of each part of a type, in order.
fn parts(ty: Type<'_>) -> Option<Vec<Vec<u32>>> {
    let (mut pending, mut found) = (vec![(ty, Vec::new())], Vec::new());
    for _ in 0..MOST_STEPS {
        let Some((ty, path)) = pending.pop() else { return (found.len() <= MOST_PARTS).then_some(found) };
        let members: Vec<Type<'_>> = match ty.shape() {
            Shape::Array { element, length } => vec![element; length.min(MOST_STEPS as u64) as usize],
            Shape::Struct => ty.fields().take(MOST_STEPS).collect(),
            _ => {
                found.extend((!ty.is_void()).then_some(path));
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
        let (operand, indices) = (value.operand(0)?, value.indices());
        match value.opcode()? {
            Opcode::LLVMExtractValue => Some((operand, [indices, path].concat())),
            Opcode::LLVMInsertValue => match path.strip_prefix(indices) {
                Some(within) => Some((value.operand(1)?, within.to_vec())),
                None => Some((operand, path.clone())),
            },
            Opcode::LLVMCall => {
                let is_returned = |&(position, _): &(usize, _)| {
                    calls::has(*value, AttributeSlot::Parameter(position), "returned")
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
        Opcode::LLVMBitCast => from == to || (is_legal_vector(from) && is_legal_vector(to)),
        Opcode::LLVMPtrToInt | Opcode::LLVMIntToPtr => {
            [from, to].map(|ty| layout.bits(ty)) == [POINTER_BITS; 2]
        }
        _ => false,
    }
}
