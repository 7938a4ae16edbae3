//! Vector operations with a variable index that instruction selection does in stack memory.
//!
//! Upstream: `SelectionDAGLegalize::ExpandExtractFromVectorThroughStack` and `ExpandInsertToVectorThroughStack`.

use std::iter::successors;

use super::empirical::has_register_tuple;
use super::inputs::VectorTemporary;
use super::uniformity;
use crate::ir::llvm::ir::{Layout, Opcode, Shape, Value};

/// ABI: the widest register tuple.
const WIDEST_BYTES: u64 = 128;
/// Limit: how many insertions at constant indices are looked past.
pub const LONGEST_RUN: usize = 256;

pub fn temporary<'m>(layout: &Layout<'m>, operation: Value<'m>) -> Option<VectorTemporary> {
    let vector = operation.operand(0)?;
    let Shape::Vector { element, length } = vector.ty().shape() else { return None };
    let index = variable_index(operation)?;
    let (bytes, element_bytes) = (layout.store_size(vector.ty()), layout.size(element));
    if operation.is(Opcode::ExtractElement) {
        // Narrow elements and per-lane indices are picked out by comparisons instead.
        let is_too_wide = bytes > WIDEST_BYTES && element_bytes >= 4 && uniformity::is_uniform(index);
        // From a load of integers that nothing else needs, only the one element is loaded.
        let is_narrowed =
            vector.is_simple_access() && element.integer_bits() == 32 && only_user(vector).is_some();
        return (is_too_wide && !is_narrowed).then(|| VectorTemporary {
            bytes: bytes.next_power_of_two(),
            align: WIDEST_BYTES,
            is_chain: false,
        });
    }
    let ends_chain = follows_insertion(operation) && !is_absorbed(operation, index);
    if ends_chain { for_chain(element_bytes, length, bytes) } else { None }
}

/// What a run of insertions at variable indices takes, if no tuple of registers fits the vector.
pub fn for_chain(element_bytes: u64, length: u64, bytes: u64) -> Option<VectorTemporary> {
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
    Some(VectorTemporary { bytes, align, is_chain: true })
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
    let earlier =
        |&link: &Value<'m>| link.operand(0).filter(|_| link == insertion || only_user(link).is_some());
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
