//! Whether an alloca can be moved to LDS.
//!
//! Upstream: `AMDGPUPromoteAllocaImpl::collectUsesWithPtrTypes`.

use rustc_hash::FxHashSet;

use super::accesses::underlying_object;
use crate::ir::llvm::ir::{AttributeSlot, Opcode, Value};
use crate::target::PromoteCapability;

/// Upstream: the intrinsics of `isCallPromotable`.
const MOVABLE: [&str; 8] =
    ["memcpy", "memmove", "memset", "lifetime", "invariant", "launder", "strip.invariant", "objectsize"];

/// What a release must be capable of to move the alloca to LDS; `None` if its address is observed.
pub fn lds_needs(alloca: Value<'_>) -> Option<Vec<PromoteCapability>> {
    let mut needs = Vec::new();
    let mut pending = vec![(alloca, false)];
    let mut seen = FxHashSet::default();
    while let Some((pointer, is_flat)) = pending.pop() {
        for user in pointer.users() {
            if !is_allowed(user, pointer, alloca, is_flat) {
                return None;
            }
            if matches!(user.opcode(), Some(Opcode::BitCast | Opcode::AddrSpaceCast)) {
                needs = vec![PromoteCapability::CastsInLds];
            }
            let derives = user.ty().address_space().is_some() && !user.is(Opcode::Load) && !user.is_call();
            if derives && seen.insert(user) {
                pending.push((user, is_flat || user.is(Opcode::AddrSpaceCast)));
            }
        }
    }
    Some(needs)
}

/// `pointer` points into `alloca`. Behind a cast to a flat pointer, all that matters is that the address is not kept.
fn is_allowed<'m>(user: Value<'m>, pointer: Value<'m>, alloca: Value<'m>, is_flat: bool) -> bool {
    let is_own =
        |other: Value<'m>| other == pointer || other.is_null_pointer() || underlying_object(other) == alloca;
    match user.opcode() {
        _ if user.is_volatile() => false,
        Some(Opcode::Call) if is_flat => is_only_borrowed(pointer, user),
        Some(Opcode::Call) => user.is_intrinsic_among(&MOVABLE),
        Some(Opcode::Store) => user.operand(0) != Some(pointer),
        Some(Opcode::Load | Opcode::AtomicRMW | Opcode::AtomicCmpXchg) => true,
        Some(Opcode::BitCast | Opcode::AddrSpaceCast) => true,
        Some(Opcode::GetElementPtr) => is_flat || user.is_in_bounds(),
        Some(Opcode::Select | Opcode::Phi) if is_flat => true,
        Some(Opcode::ICmp) => !is_flat && user.operands().all(is_own),
        Some(Opcode::Select) => user.operands().skip(1).all(is_own),
        Some(Opcode::Phi) => user.operand_count() <= 2 && user.operands().all(is_own),
        _ => false,
    }
}

/// Whether a call promises, for each argument that is `pointer`, not to keep it.
fn is_only_borrowed<'m>(pointer: Value<'m>, call: Value<'m>) -> bool {
    let mut positions = call.arguments().enumerate().filter(|&(_, argument)| argument == pointer);
    positions.all(|(position, _)| {
        call.number_here_or_on_callee(AttributeSlot::Parameter(position), "captures") == Some(0)
    })
}
