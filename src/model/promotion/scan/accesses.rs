//! The instructions that take an alloca's address.
//!
//! Upstream: `collectAllocaUses` in `AMDGPUPromoteAlloca.cpp`, and `getUnderlyingObject`.

use std::iter::successors;

use crate::ir::facts::offsets::Offset;
use crate::ir::llvm::ir::{Layout, Opcode, Type, Value};

/// Upstream: how far `getUnderlyingObject` looks.
const UNDERLYING_OBJECT_DEPTH: usize = 10;

/// An instruction that takes the alloca's address, or one computed from it by offsets.
pub struct Access<'m> {
    pub user: Value<'m>,
    pub pointer: Value<'m>,
    /// Of `pointer`; `None` if it cannot be computed.
    pub offset: Option<Offset<'m>>,
    /// How many `getelementptr`s lead to `pointer`.
    pub steps: usize,
    pub is_behind_cast: bool,
}

pub fn accesses<'m>(layout: &Layout<'m>, alloca: Value<'m>) -> Vec<Access<'m>> {
    let mut found = Vec::new();
    let mut pending = vec![(alloca, Some(Offset::default()), 0, false)];
    while let Some((pointer, offset, steps, is_behind_cast)) = pending.pop() {
        for user in pointer.users() {
            match user.opcode() {
                // Typed pointers leave casts that change nothing.
                Some(Opcode::BitCast) if user.ty() == pointer.ty() => {
                    pending.push((user, offset.clone(), steps, true));
                    continue;
                }
                Some(Opcode::GetElementPtr) => {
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
pub fn accessed_type<'m>(access: &Access<'m>) -> Option<Type<'m>> {
    match access.user.opcode()? {
        Opcode::Load => Some(access.user.ty()),
        Opcode::Store => access.user.operand(0).filter(|&stored| stored != access.pointer).map(Value::ty),
        _ => None,
    }
}

pub fn underlying_object<'m>(pointer: Value<'m>) -> Value<'m> {
    let inner = |value: &Value<'m>| match value.opcode()? {
        Opcode::GetElementPtr | Opcode::BitCast | Opcode::AddrSpaceCast => value.operand(0),
        _ => None,
    };
    successors(Some(pointer), inner).take(UNDERLYING_OBJECT_DEPTH + 1).last().unwrap_or(pointer)
}
