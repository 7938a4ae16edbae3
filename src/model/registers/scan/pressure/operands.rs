//! The constants and uniform values that a vector instruction cannot read where they are, and that are therefore
//! moved to vector registers.
//!
//! Upstream: `SIInstrInfo::legalizeOperands` and `isInlineConstant`, and the patterns that select `v_fmac_f64`.

use super::machine::Machine;
use crate::ir::llvm::ir::{Opcode, Value};
use crate::target::address_space::{LDS, PRIVATE};

/// `is_scalar` tells whether a value that is not a constant lies in scalar registers.
pub fn moved_to_vector_registers<'m>(
    instruction: Value<'m>,
    machine: &Machine,
    is_scalar: impl Fn(Value<'m>) -> bool,
) -> Vec<Value<'m>> {
    use Opcode::*;
    let is_on_bus = |&operand: &Value<'m>| {
        if operand.is_constant() { is_literal(operand) } else { is_scalar(operand) }
    };
    let mut moved = Vec::new();
    let mut room = machine.constant_bus_limit;
    let mut sources = match instruction.opcode() {
        Some(Load | Store | AtomicRMW | AtomicCmpXchg) => {
            let is_elsewhere = |&operand: &Value<'m>| operand.is_constant() || is_scalar(operand);
            return vector_operands_of_access(instruction).filter(is_elsewhere).collect();
        }
        // The condition takes one place on the bus.
        Some(Select) => {
            room -= 1;
            instruction.operands().skip(1).collect()
        }
        Some(Call) if instruction.intrinsic().is_some() => instruction.arguments().collect(),
        Some(FAdd | FSub | Add) => match fused_product(instruction) {
            Some((product, addend)) => product.operands().chain([addend]).collect(),
            None => instruction.operands().collect(),
        },
        Some(FMul | FDiv | FCmp | Sub | Mul | And | Or | Xor | Shl | LShr | AShr | ICmp) => {
            instruction.operands().collect()
        }
        _ => Vec::new(),
    };
    if machine.has_double_fmac && is_double_fmac(instruction, &sources) {
        moved.extend(sources.pop_if(|addend| is_literal(*addend)));
    }
    sources.retain(is_on_bus);
    sources.dedup();
    moved.extend(sources.into_iter().skip(room));
    moved
}

/// Its data, and its address unless that may be scalar.
fn vector_operands_of_access(access: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    let address = usize::from(access.is(Opcode::Store));
    access.operands().enumerate().filter_map(move |(position, operand)| {
        let is_short_address = matches!(operand.ty().address_space(), Some(LDS | PRIVATE));
        let is_needed = position != address || (is_short_address && !operand.is(Opcode::Alloca));
        (is_needed && !operand.is_undefined()).then_some(operand)
    })
}

/// For an addition that becomes one instruction with a multiplication: that multiplication, and the addend.
fn fused_product(sum: Value<'_>) -> Option<(Value<'_>, Value<'_>)> {
    let is_product = |value: Value<'_>| match value.opcode() {
        Some(Opcode::FMul) => value.may_contract() && sum.may_contract() && value.block() == sum.block(),
        Some(Opcode::Mul) => value.block() == sum.block(),
        _ => false,
    };
    let first = sum.operand(0)?;
    let second = sum.operand(1)?;
    [(first, second), (second, first)].into_iter().find(|&(product, _)| is_product(product))
}

/// `v_fmac_f64` cannot negate an operand or take its magnitude.
fn is_double_fmac(instruction: Value<'_>, sources: &[Value<'_>]) -> bool {
    let is_modified = |source: &Value<'_>| source.is(Opcode::FNeg) || source.is_intrinsic_among(&["fabs."]);
    sources.len() == 3
        && instruction.ty().element().is_double()
        && (instruction.is(Opcode::FAdd) || instruction.is_intrinsic_among(&["fma.", "fmuladd."]))
        && !sources.iter().any(is_modified)
}

/// Whether it is a constant that an instruction's encoding has no code for.
pub fn is_literal(value: Value<'_>) -> bool {
    /// ABI: these have a code, and so do their negatives.
    const INLINE_FLOATS: [f64; 5] = [0.0, 0.5, 1.0, 2.0, 4.0];
    if !value.is_constant() || value.is_undefined() || value.is_zero() {
        return false;
    }
    match value.real() {
        Some(number) => !INLINE_FLOATS.contains(&number.abs()),
        None => !matches!(value.integer(), Some(-16..=64)),
    }
}
