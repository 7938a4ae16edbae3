//! How an alloca is used, in the terms that decide whether the back end promotes it.

mod lds;
mod vector;

use std::iter::successors;

use lds::lds_needs;
use vector::vector_form;

use super::calls;
use super::flow::Flow;
use super::offsets::Offset;
use crate::llvm::ir::{Layout, Opcode, Type, Value};
use crate::program::ObjectUse;
use crate::target::WORD;

/// No release keeps more than this in registers, or can fit it in LDS for a work-group.
const LARGEST_PROMOTED: u64 = 1 << 16;
const WEIGHT_PER_LOOP: u64 = 4;
/// How far LLVM looks for the object under a pointer.
const UNDERLYING_OBJECT_DEPTH: usize = 10;

/// A lifetime marker or the like, which says something about an address and does nothing with it.
pub fn is_marker(instruction: Value<'_>) -> bool {
    let is_one = |name: &str| {
        ["lifetime.", "invariant.", "assume", "dbg."].iter().any(|prefix| name.starts_with(prefix))
    };
    instruction.intrinsic().is_some_and(is_one)
}

/// An instruction that takes the alloca's address, or one computed from it by offsets.
struct Access<'m> {
    user: Value<'m>,
    pointer: Value<'m>,
    /// Of `pointer`; `None` if it cannot be computed.
    offset: Option<Offset<'m>>,
    /// How many `getelementptr`s lead to `pointer`.
    steps: usize,
    is_behind_cast: bool,
}

pub fn usage<'m>(layout: &Layout<'m>, flow: &Flow<'m>, alloca: Value<'m>, rank: Option<usize>) -> ObjectUse {
    let Some(ty) = alloca.content_type() else { return ObjectUse::default() };
    let accesses = accesses(layout, alloca);
    let rank = rank.filter(|_| layout.size(ty) <= LARGEST_PROMOTED);
    let is_candidate = rank.is_some();
    let as_vector = is_candidate.then(|| vector_form(layout, ty, &accesses)).flatten();
    let in_lds = is_candidate.then(|| lds_needs(alloca)).flatten();
    let weigh =
        |access: &Access<'m>| 1 + WEIGHT_PER_LOOP * u64::from(flow.loop_depth(flow.block_of(access.user)));
    let counted = accesses.iter().filter(|access| !access.user.is(Opcode::LLVMGetElementPtr));
    let weight = if is_candidate { counted.map(weigh).sum() } else { 0 };

    let mut far_offsets = [None; 2];
    for access in accesses.iter().filter(|access| accessed_type(access).is_some()) {
        let offset = access.offset.as_ref().filter(|offset| offset.variables.is_empty());
        let offset = offset.and_then(|offset| u64::try_from(offset.constant).ok());
        far_offsets = [far_offsets[0].max(offset), far_offsets[1].max(far_offsets[0].min(offset))];
    }
    let is_filled = |access: &Access<'m>| {
        let is_bulk = access.user.intrinsic().is_some_and(|name| name.starts_with("mem"));
        is_bulk && access.user.operand(0) == Some(access.pointer)
    };
    let is_narrow = |access: &&Access<'m>| {
        access.user.is_simple_access() && accessed_type(access).is_some_and(|ty| layout.size(ty) < WORD)
    };
    let users = || accesses.iter().map(|access| access.user);
    ObjectUse {
        rank,
        as_vector,
        in_lds,
        weight,
        is_pinned: users().any(pins),
        is_accessed: users().any(|user| !is_marker(user) && !user.is(Opcode::LLVMGetElementPtr)),
        has_markers: users().any(is_marker),
        is_filled: accesses.iter().any(is_filled),
        has_narrow_accesses: accesses.iter().filter(is_narrow).nth(1).is_some(),
        is_temporary: false,
        preferred_align: layout.preferred_align(ty),
        far_offsets,
    }
}

fn accesses<'m>(layout: &Layout<'m>, alloca: Value<'m>) -> Vec<Access<'m>> {
    let mut found = Vec::new();
    let mut pending = vec![(alloca, Some(Offset::default()), 0, false)];
    while let Some((pointer, offset, steps, is_behind_cast)) = pending.pop() {
        for user in pointer.users() {
            match user.opcode() {
                // Typed pointers leave casts that change nothing.
                Some(Opcode::LLVMBitCast) if user.ty() == pointer.ty() => {
                    pending.push((user, offset.clone(), steps, true));
                    continue;
                }
                Some(Opcode::LLVMGetElementPtr) => {
                    // Sums of many variables are never promoted, and would make a long chain quadratic.
                    let sum = offset.clone().and_then(|offset| offset.plus(layout, user));
                    pending.push((
                        user,
                        sum.filter(|sum| sum.variables.len() <= 2),
                        steps + 1,
                        is_behind_cast,
                    ));
                }
                _ => {}
            }
            found.push(Access { user, pointer, offset: offset.clone(), steps, is_behind_cast });
        }
    }
    found
}

/// What is loaded or stored through the pointer, if that is what its user does.
fn accessed_type<'m>(access: &Access<'m>) -> Option<Type<'m>> {
    match access.user.opcode()? {
        Opcode::LLVMLoad => Some(access.user.ty()),
        Opcode::LLVMStore => access.user.operand(0).filter(|&stored| stored != access.pointer).map(Value::ty),
        _ => None,
    }
}

fn pins(user: Value<'_>) -> bool {
    match user.opcode() {
        Some(Opcode::LLVMAddrSpaceCast) => {
            user.users().any(|next| !next.is(Opcode::LLVMAddrSpaceCast) && pins(next))
        }
        Some(Opcode::LLVMCall) => user.intrinsic().is_none() && !calls::is_pure(user),
        _ => user.is_volatile(),
    }
}

fn underlying_object<'m>(pointer: Value<'m>) -> Value<'m> {
    let inner = |value: &Value<'m>| match value.opcode()? {
        Opcode::LLVMGetElementPtr | Opcode::LLVMBitCast | Opcode::LLVMAddrSpaceCast => value.operand(0),
        _ => None,
    };
    successors(Some(pointer), inner).take(UNDERLYING_OBJECT_DEPTH + 1).last().unwrap_or(pointer)
}
