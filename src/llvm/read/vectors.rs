//! Vector operations with a variable index that instruction selection does in stack memory.

use super::uniformity;
use crate::llvm::ir::{Layout, Opcode, Shape, Value};
use crate::program::VectorTemporary;

/// The widest register tuple.
const WIDEST_BYTES: u64 = 128;

pub fn temporary<'m>(layout: &Layout<'m>, operation: Value<'m>) -> Option<VectorTemporary> {
    let vector = operation.operand(0)?;
    let Shape::Vector { element, length } = vector.ty().shape() else { return None };
    let index = variable_index(operation)?;
    let (bytes, element_bytes) = (layout.store_size(vector.ty()), layout.size(element));
    if operation.is(Opcode::LLVMExtractElement) {
        // Narrow elements and per-lane indices are picked out by comparisons instead.
        let is_too_wide = bytes > WIDEST_BYTES && element_bytes >= 4 && uniformity::is_uniform(index);
        return is_too_wide.then(|| VectorTemporary {
            bytes: bytes.next_power_of_two(),
            align: WIDEST_BYTES,
            is_chain: false,
        });
    }
    let is_link = |value: Value<'m>| {
        value.is(Opcode::LLVMInsertElement)
            && value.block() == operation.block()
            && variable_index(value).is_some()
    };
    let feeds_one_link = |value: Value<'m>| value.users().count() == 1 && value.users().all(is_link);
    let ends_chain = is_link(vector) && feeds_one_link(vector) && !feeds_one_link(operation);
    let has_registers =
        matches!((element_bytes, length), (4, ..=12 | 16 | 32) | (8, ..=4 | 8 | 16) | (2, ..=4));
    let keeps_alignment = bytes <= 16
        || (element_bytes > 1 && (bytes.is_power_of_two() || (bytes < WIDEST_BYTES && length < 32)));
    let align = if keeps_alignment {
        bytes.next_power_of_two().min(WIDEST_BYTES)
    } else {
        element_bytes.max(1).next_power_of_two()
    };
    (ends_chain && !has_registers).then_some(VectorTemporary { bytes, align, is_chain: true })
}

fn variable_index(operation: Value<'_>) -> Option<Value<'_>> {
    operation.operands().last().filter(|index| !index.is_constant())
}
