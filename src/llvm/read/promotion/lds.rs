//! Whether an alloca can be moved to LDS.

use rustc_hash::FxHashSet;

use super::underlying_object;
use crate::llvm::ir::{AttributeSlot, Opcode, Value};
use crate::llvm::read::calls;
use crate::target::Skill;

/// The skills that moving the alloca to LDS takes; `None` if its address is observed.
pub fn lds_needs<'m>(alloca: Value<'m>) -> Option<Vec<Skill>> {
    const MOVABLE: [&str; 8] =
        ["memcpy", "memmove", "memset", "lifetime", "invariant", "launder", "strip.invariant", "objectsize"];
    let mut needs = Vec::new();
    let (mut pending, mut seen) = (vec![(alloca, false)], FxHashSet::default());
    while let Some((pointer, is_flat)) = pending.pop() {
        for user in pointer.users() {
            let is_own = |other: Value<'m>| {
                other == pointer || other.is_null_pointer() || underlying_object(other) == alloca
            };
            let is_allowed = match user.opcode()? {
                _ if user.is_volatile() => false,
                Opcode::LLVMCall if is_flat => is_only_borrowed(pointer, user),
                Opcode::LLVMCall => {
                    user.intrinsic().is_some_and(|name| MOVABLE.iter().any(|prefix| name.starts_with(prefix)))
                }
                Opcode::LLVMStore => user.operand(0) != Some(pointer),
                Opcode::LLVMLoad | Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg => true,
                Opcode::LLVMGetElementPtr | Opcode::LLVMBitCast | Opcode::LLVMAddrSpaceCast => true,
                // Behind a cast to a flat pointer, all that matters is that the address is not kept.
                Opcode::LLVMSelect | Opcode::LLVMPHI if is_flat => true,
                Opcode::LLVMICmp => !is_flat && user.operands().all(is_own),
                Opcode::LLVMSelect => user.operands().skip(1).all(is_own),
                Opcode::LLVMPHI => user.operand_count() <= 2 && user.operands().all(is_own),
                _ => false,
            };
            is_allowed.then_some(())?;
            (is_flat || !user.is(Opcode::LLVMGetElementPtr) || user.is_in_bounds()).then_some(())?;
            if matches!(user.opcode()?, Opcode::LLVMBitCast | Opcode::LLVMAddrSpaceCast) {
                needs = vec![Skill::CastsInLds];
            }
            let derives =
                user.ty().address_space().is_some() && !user.is(Opcode::LLVMLoad) && !user.is_call();
            if derives && seen.insert(user) {
                pending.push((user, is_flat || user.is(Opcode::LLVMAddrSpaceCast)));
            }
        }
    }
    Some(needs)
}

/// Whether a call promises, for each argument that is `pointer`, not to keep it.
fn is_only_borrowed<'m>(pointer: Value<'m>, call: Value<'m>) -> bool {
    let mut positions = call.arguments().enumerate().filter(|&(_, argument)| argument == pointer);
    positions
        .all(|(position, _)| calls::number(call, AttributeSlot::Parameter(position), "captures") == Some(0))
}
