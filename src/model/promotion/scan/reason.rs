//! The use of an alloca that keeps it in memory.
//!
//! Upstream: what makes `SROA` give up on it: `PtrUseVisitor` finds an escape, or an offset that is not constant.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use crate::ir::facts::Reader;
use crate::ir::facts::flow::Flow;
use crate::ir::llvm::ir::{Opcode, Value};
use crate::program::{Reason, ReasonKind};

/// `file` is where the variable is declared.
pub fn reason<'m>(reader: &Reader<'m>, flow: &Flow<'m>, alloca: Value<'m>, file: Option<&str>) -> Reason {
    let mut blamed = Vec::new();
    let mut is_read = false;
    let mut is_used_when_warm = false;
    let mut pending = vec![alloca];
    let mut seen = FxHashSet::default();
    let mut last_access = None;
    while let Some(pointer) = pending.pop() {
        for user in pointer.users().filter(|user| !user.is_marker()) {
            blamed.extend(blame(user, pointer).map(|kind| (kind, user)));
            if derives_address(user) {
                pending.extend(seen.insert(user).then_some(user));
            } else {
                is_read |= !only_writes(user, pointer);
                is_used_when_warm |= !flow.is_cold(flow.block_of(user));
                last_access = last_access.or(Some(user));
            }
        }
    }
    if let Some(user) = last_access {
        if !is_read {
            blamed.push((ReasonKind::NeverRead, user));
        }
        if !is_used_when_warm && !flow.is_cold(0) {
            blamed.push((ReasonKind::TrapPath, user));
        }
    }
    let Some(kind) = blamed.iter().map(|&(kind, _)| kind).min() else {
        return Reason::of(ReasonKind::NotSplit);
    };

    // An address computation that was hoisted has lost its line, but its user has one.
    let line_of = |user: Value<'m>| reader.location_within(file, user);
    let place = |user: Value<'m>| line_of(user).or_else(|| user.users().find_map(line_of));
    let mut users: Vec<_> =
        blamed.into_iter().filter(|&(other, _)| other == kind).map(|(_, user)| user).collect();
    users.sort_by_key(|&user| Reverse(flow.loop_depth(flow.block_of(user))));
    let (user, location) =
        users.iter().find_map(|&user| Some((user, Some(place(user)?)))).unwrap_or((users[0], None));
    let callee = if kind == ReasonKind::PassedToCall { user.called_function() } else { None };
    Reason { kind, location, callee: callee.map(|callee| callee.name().into_owned()), obstacle: None }
}

fn derives_address(user: Value<'_>) -> bool {
    use Opcode::*;
    matches!(user.opcode(), Some(GetElementPtr | BitCast | AddrSpaceCast | Phi | Select))
}

fn only_writes<'m>(user: Value<'m>, pointer: Value<'m>) -> bool {
    let is_filled = user.is_intrinsic_among(&["mem"]) && user.operand(1) != Some(pointer);
    is_filled || (user.is(Opcode::Store) && user.operand(0) != Some(pointer))
}

fn blame<'m>(user: Value<'m>, pointer: Value<'m>) -> Option<ReasonKind> {
    let is_variable = |operand: Value<'m>| !operand.is_constant();
    match user.opcode()? {
        _ if user.is_volatile() => Some(ReasonKind::Volatile),
        Opcode::GetElementPtr => user.operands().skip(1).any(is_variable).then_some(ReasonKind::RuntimeIndex),
        // A pointer that steps through it, or that is one of two.
        Opcode::Phi | Opcode::Select => Some(ReasonKind::RuntimeIndex),
        Opcode::Call if user.is_intrinsic_among(&["mem"]) => {
            user.operand(2).is_some_and(is_variable).then_some(ReasonKind::RuntimeIndex)
        }
        Opcode::Call | Opcode::Invoke if user.is_real_call() => Some(ReasonKind::PassedToCall),
        Opcode::Store if user.operand(0) != Some(pointer) => None,
        Opcode::Load | Opcode::BitCast | Opcode::AddrSpaceCast | Opcode::ICmp => None,
        _ => Some(ReasonKind::AddressEscapes),
    }
}
