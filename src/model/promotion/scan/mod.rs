//! How an alloca is used, in the terms that decide whether the back end promotes it.
//!
//! Upstream: the analysis half of `AMDGPUPromoteAlloca`.

mod accesses;
mod lds;
mod reason;
mod vector;

use accesses::{Access, accessed_type, accesses};
use lds::lds_needs;
use vector::vector_form;

use crate::ir::facts::Reader;
use crate::ir::facts::flow::Flow;
use crate::ir::llvm::ir::{Layout, Opcode, Value};
use crate::model::inputs::ObjectUse;
use crate::target::WORD;

/// Limit: no release keeps more than this in registers, or can fit it in LDS for a work-group.
const LARGEST_PROMOTED: u64 = 1 << 16;
/// Upstream: the default of `-promote-alloca-vector-loop-user-weight`.
const WEIGHT_PER_LOOP: u64 = 4;

/// `rank` is given for an alloca that promotion looks at. `file` is where it is declared.
pub fn scan<'m>(
    reader: &Reader<'m>,
    flow: &Flow<'m>,
    alloca: Value<'m>,
    rank: Option<usize>,
    file: Option<&str>,
) -> ObjectUse {
    let layout = &reader.layout;
    let Some(ty) = alloca.content_type() else { return ObjectUse::default() };
    let accesses = accesses(layout, alloca);
    let users = || accesses.iter().map(|access| access.user);
    let mut usage = ObjectUse {
        rank,
        is_pinned: users().any(pins),
        is_accessed: accesses.iter().any(needs_address),
        is_indexed: accesses.iter().any(is_beyond_folding),
        has_markers: users().any(Value::is_marker),
        is_filled: accesses.iter().any(is_fill),
        has_narrow_accesses: accesses.iter().filter(|access| is_narrow(layout, access)).nth(1).is_some(),
        preferred_align: layout.preferred_align(ty),
        two_largest_offsets: two_largest_offsets(&accesses),
        ..ObjectUse::default()
    };
    if rank.is_some() {
        usage.reason = Some(reason::reason(reader, flow, alloca, file));
        for user in users().filter(|user| !user.is(Opcode::GetElementPtr)) {
            usage.weight += 1 + WEIGHT_PER_LOOP * u64::from(flow.loop_depth(flow.block_of(user)));
        }
        if layout.size(ty) <= LARGEST_PROMOTED {
            usage.as_vector = vector_form(layout, ty, &accesses);
            usage.in_lds = lds_needs(alloca);
        }
    }
    usage
}

fn two_largest_offsets(accesses: &[Access<'_>]) -> [Option<u64>; 2] {
    let [mut largest, mut second] = [None; 2];
    for access in accesses.iter().filter(|access| accessed_type(access).is_some()) {
        let offset = access.offset.as_ref().filter(|offset| offset.variables.is_empty());
        let offset = offset.and_then(|offset| u64::try_from(offset.constant).ok());
        second = second.max(largest.min(offset));
        largest = largest.max(offset);
    }
    [largest, second]
}

/// Two addresses in one object are compared by their offsets, but a variable one may turn out to be null.
fn needs_address(access: &Access<'_>) -> bool {
    let is_variable = access.offset.as_ref().is_none_or(|offset| !offset.variables.is_empty());
    match access.user.opcode() {
        Some(Opcode::GetElementPtr) => false,
        Some(Opcode::ICmp) => is_variable && access.user.operands().any(Value::is_null_pointer),
        _ => !access.user.is_marker(),
    }
}

fn is_beyond_folding(access: &Access<'_>) -> bool {
    let is_plain = accessed_type(access).is_some() || access.user.is_intrinsic_among(&["mem"]);
    let is_constant = access.offset.as_ref().is_some_and(|offset| offset.variables.is_empty());
    !(access.user.is(Opcode::GetElementPtr) || access.user.is_marker() || (is_plain && is_constant))
}

fn is_fill(access: &Access<'_>) -> bool {
    access.user.is_intrinsic_among(&["mem"]) && access.user.operand(0) == Some(access.pointer)
}

fn is_narrow<'m>(layout: &Layout<'m>, access: &Access<'m>) -> bool {
    access.user.is_simple_access() && accessed_type(access).is_some_and(|ty| layout.size(ty) < WORD)
}

fn pins(user: Value<'_>) -> bool {
    match user.opcode() {
        Some(Opcode::AddrSpaceCast) => user.users().any(|next| !next.is(Opcode::AddrSpaceCast) && pins(next)),
        Some(Opcode::Call) => user.intrinsic().is_none() && !user.is_pure_call(),
        _ => user.is_volatile(),
    }
}
