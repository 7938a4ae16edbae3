//! Operations that instruction selection does in stack memory. The slot stays even where its accesses fold away.
//!
//! Upstream: `SelectionDAGLegalize::ExpandExtractFromVectorThroughStack`, `ExpandInsertToVectorThroughStack` and
//! `ExpandLegalINT_TO_FP`; `DAGTypeLegalizer::ExpandIntRes_ShiftThroughStack` and `CreateStackStoreLoad`.

use std::iter::successors;

use super::empirical::has_register_tuple;
use super::inputs::{Purpose, StackTemporary};
use super::uniformity;
use crate::ir::llvm::ir::{Layout, Opcode, Shape, Value};

/// ABI: the widest register tuple.
const WIDEST_BYTES: u64 = 128;
/// Limit: how many insertions at constant indices are looked past.
pub const LONGEST_RUN: usize = 256;

/// Upstream: a shift of no more bits is done in pairs of registers.
const WIDEST_SHIFT: u32 = 128;
/// ABI: the bytes of a double, which is also the widest integer that has instructions.
const DOUBLE: u64 = 8;
/// Upstream: the integer is stored as the low half of a double.
const STRICT_CONVERSION: StackTemporary =
    StackTemporary { bytes: DOUBLE, align: DOUBLE, purpose: Purpose::Conversion };

pub fn temporary<'m>(layout: &Layout<'m>, operation: Value<'m>, opcode: Opcode) -> Option<StackTemporary> {
    match opcode {
        Opcode::ExtractElement | Opcode::InsertElement => for_indexing(layout, operation),
        Opcode::Shl | Opcode::LShr | Opcode::AShr => for_shift(layout, operation),
        Opcode::BitCast => for_unpacking(layout, operation),
        Opcode::Call => for_strict_conversion(operation),
        Opcode::AtomicRMW => for_strict_atomic(operation),
        _ => None,
    }
}

/// The value is stored beside as many zeros, and loaded again from an offset.
fn for_shift<'m>(layout: &Layout<'m>, shift: Value<'m>) -> Option<StackTemporary> {
    if shift.ty().integer_bits() <= WIDEST_SHIFT || shift.operand(1)?.is_constant() {
        return None;
    }
    let bytes = 2 * layout.store_size(shift.ty()).next_power_of_two();
    Some(StackTemporary { bytes, align: DOUBLE, purpose: Purpose::WideShift })
}

/// An integer becomes a vector whose elements are less than a byte.
fn for_unpacking<'m>(layout: &Layout<'m>, cast: Value<'m>) -> Option<StackTemporary> {
    let Shape::Vector { element, .. } = cast.ty().shape() else { return None };
    if !(2..8).contains(&element.integer_bits()) || cast.operand(0)?.ty().shape() != Shape::Integer {
        return None;
    }
    let bytes = layout.store_size(cast.ty());
    Some(StackTemporary {
        bytes,
        align: bytes.next_power_of_two().min(WIDEST_BYTES),
        purpose: Purpose::Conversion,
    })
}

fn for_strict_conversion(call: Value<'_>) -> Option<StackTemporary> {
    if !call.is_intrinsic_among(&["experimental.constrained.sitofp.", "experimental.constrained.uitofp."]) {
        return None;
    }
    Some(STRICT_CONVERSION)
}

/// `AMDGPUAtomicOptimizer` multiplies a uniform addend by the number of lanes, which it converts.
fn for_strict_atomic(update: Value<'_>) -> Option<StackTemporary> {
    let is_strict = update.ty().shape() == Shape::Float && update.block()?.function()?.has("strictfp");
    (is_strict && update.operands().all(uniformity::is_uniform)).then_some(STRICT_CONVERSION)
}

fn for_indexing<'m>(layout: &Layout<'m>, operation: Value<'m>) -> Option<StackTemporary> {
    let vector = operation.operand(0)?;
    let Shape::Vector { element, length } = vector.ty().shape() else { return None };
    let index = variable_index(operation)?;
    let bytes = layout.store_size(vector.ty());
    let element_bytes = layout.size(element);
    let is_insertion = operation.is(Opcode::InsertElement);
    if is_insertion && is_absorbed(operation, index) {
        return None;
    }
    if is_insertion && follows_insertion(operation) {
        return for_chain(element_bytes, length, bytes);
    }
    // Narrow elements and per-lane indices are picked out by comparisons instead.
    let is_too_wide = bytes > WIDEST_BYTES && element_bytes >= 4 && uniformity::is_uniform(index);
    if !is_too_wide || is_narrowed(operation, vector) {
        return None;
    }
    Some(StackTemporary { bytes: bytes.next_power_of_two(), align: WIDEST_BYTES, purpose: Purpose::Indexing })
}

/// Whether the vector comes from memory, where the one element is then read or written in place.
fn is_narrowed<'m>(operation: Value<'m>, vector: Value<'m>) -> bool {
    if !vector.is_simple_access() || only_user(vector).is_none() {
        return false;
    }
    if operation.is(Opcode::ExtractElement) {
        return vector.ty().element().integer_bits() == 32;
    }
    only_user(operation).is_some_and(|user| user.is(Opcode::Store) && user.operand(1) == vector.operand(0))
}

/// What a run of insertions at variable indices takes, if no tuple of registers fits the vector.
pub fn for_chain(element_bytes: u64, length: u64, bytes: u64) -> Option<StackTemporary> {
    if has_register_tuple(element_bytes, length) {
        return None;
    }
    let keeps_alignment = bytes <= 16
        || (element_bytes > 1 && (bytes.is_power_of_two() || (bytes < WIDEST_BYTES && length < 32)));
    let align = if keeps_alignment {
        bytes.next_power_of_two().min(WIDEST_BYTES)
    } else {
        element_bytes.max(1).next_power_of_two()
    };
    Some(StackTemporary { bytes, align, purpose: Purpose::Insertions })
}

fn variable_index(operation: Value<'_>) -> Option<Value<'_>> {
    operation.operands().last().filter(|index| !index.is_constant())
}

fn only_user(value: Value<'_>) -> Option<Value<'_>> {
    let mut users = value.users();
    users.next().filter(|user| users.next().is_none() && user.block() == value.block())
}

/// Whether another insertion at a variable index comes before it in its run. A value with other uses ends a run.
fn follows_insertion<'m>(insertion: Value<'m>) -> bool {
    let earlier = |&link: &Value<'m>| {
        if link == insertion || only_user(link).is_some() { link.operand(0) } else { None }
    };
    let run = successors(Some(insertion), earlier).skip(1).take(LONGEST_RUN);
    run.take_while(|link| link.is(Opcode::InsertElement) && link.block() == insertion.block())
        .any(|link| variable_index(link).is_some())
}

/// Whether it is part of a later insertion's run, or only its own element is read back.
fn is_absorbed<'m>(insertion: Value<'m>, index: Value<'m>) -> bool {
    let later = successors(only_user(insertion), |&link| only_user(link)).take(LONGEST_RUN);
    later.take_while(|link| link.is(Opcode::InsertElement)).any(|link| variable_index(link).is_some())
        || only_user(insertion)
            .is_some_and(|user| user.is(Opcode::ExtractElement) && user.operand(1) == Some(index))
}
