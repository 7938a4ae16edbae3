//! A ceiling on a function's demand for registers: enough for all its values at once.
//!
//! Upstream: none. It is meant to exceed whatever instruction selection makes.

use crate::ir::facts::{MOST_WORDS, capped_words};
use crate::ir::llvm::ir::{AttributeSlot, Layout, Opcode, Shape, Type, Value};
use crate::model::empirical::{
    ADDRESS_TEMPORARIES, COPY_LOOP_TEMPORARIES, DIVISION_TEMPORARIES, EXPANSION_TEMPORARIES,
    INDEXING_TEMPORARIES, WIDE_ARITHMETIC_TEMPORARIES,
};
use crate::model::inputs::RegisterDemand;
use crate::model::registers::convention::{LONGEST_INLINE_COPY, MASK};
use crate::model::uniformity::UniformValues;
use crate::target::WORD;

/// Upstream: intrinsics that are one instruction, or none.
const CHEAP: [&str; 8] = [
    "amdgcn.workitem.id",
    "amdgcn.workgroup.id",
    "amdgcn.s.barrier",
    "fma",
    "fmuladd",
    "fabs",
    "assume",
    "experimental.noalias",
];
/// Upstream: parts of the names of intrinsics that use the stack or whole-wave registers.
const NEED_STACK: [&str; 7] =
    ["wwm", "wqm", "set.inactive", "whole.wave", "frameaddress", "stacksave", "va_"];

pub fn count<'m>(layout: &Layout<'m>, function: Value<'m>, demand: &mut RegisterDemand) {
    let mut uniform = UniformValues::default();
    let mut has_expanded = false;
    for value in function.parameters().chain(function.instructions()) {
        if demand.vgpr_upper_bound >= MOST_WORDS {
            demand.sgpr_upper_bound = MOST_WORDS;
            return;
        }
        if value.is_intrinsic_among(&["lifetime.", "dbg."]) {
            continue;
        }
        let masks = mask_registers(value);
        let own = masks.unwrap_or_else(|| capped_words(layout, value.ty()));
        let constants = constant_registers(layout, value);
        let temporaries = temporaries(layout, value, demand);
        demand.vgpr_upper_bound = sum([demand.vgpr_upper_bound, own, constants, temporaries]);

        // A frame address goes straight to vector registers. So does what a call passes, or a return.
        let is_uniform = uniform.judge(value) && !value.is(Opcode::Alloca);
        let own_scalars = if is_uniform || masks.is_some() || value.is(Opcode::Phi) { own } else { 0 };
        let kept_constants = if value.is_call() || value.is(Opcode::Ret) { 0 } else { constants };
        demand.sgpr_upper_bound = sum([demand.sgpr_upper_bound, own_scalars, kept_constants, temporaries]);

        let mut types = [value].into_iter().chain(value.operand(0)).map(Value::ty);
        demand.has_hidden_stack_use |= !types.all(|ty| is_native(layout, ty));
        // An operation that is expanded can split the entry block, which makes a later alloca dynamic.
        demand.has_hidden_stack_use |= has_expanded && value.is(Opcode::Alloca);
        has_expanded |= temporaries > 0 && !value.is(Opcode::AddrSpaceCast);
    }
}

fn sum(counts: impl IntoIterator<Item = u32>) -> u32 {
    counts.into_iter().fold(0, u32::saturating_add)
}

/// For a comparison or a conditional branch, the lane masks that it takes.
fn mask_registers(value: Value<'_>) -> Option<u32> {
    if matches!(value.opcode(), Some(Opcode::Br | Opcode::Switch)) && value.operand_count() > 1 {
        return Some(MASK * (value.operand_count() / 2).min(MOST_WORDS));
    }
    (value.ty().integer_bits() == 1).then_some(MASK)
}

/// Small constants are encoded in the instruction; others are loaded, and may be kept.
fn constant_registers<'m>(layout: &Layout<'m>, value: Value<'m>) -> u32 {
    let is_loaded = |operand: &Value<'m>| {
        operand.is_constant()
            && Some(*operand) != value.callee()
            && !matches!(operand.integer(), Some(-16..=64))
            && !operand.is_undefined()
    };
    sum(value.operands().filter(is_loaded).map(|operand| capped_words(layout, operand.ty())))
}

/// Whether the hardware has operations for this type. Others can be taken apart through the stack.
fn is_native<'m>(layout: &Layout<'m>, ty: Type<'m>) -> bool {
    match ty.shape() {
        Shape::Vector { element, .. } => matches!(layout.bits(element), 8 | 16 | 32 | 64),
        Shape::Integer | Shape::Float | Shape::Pointer { .. } => layout.bits(ty) <= 64,
        Shape::Array { .. } | Shape::Struct | Shape::Other => true,
    }
}

/// The words of an operation's result or of its first operand, whichever has more.
fn operation_words<'m>(layout: &Layout<'m>, value: Value<'m>) -> u32 {
    let operand = value.operand(0).map_or(0, |operand| capped_words(layout, operand.ty()));
    capped_words(layout, value.ty()).max(operand).max(1)
}

/// The registers that an operation without a machine instruction takes while it is computed.
fn temporaries<'m>(layout: &Layout<'m>, value: Value<'m>, demand: &mut RegisterDemand) -> u32 {
    use Opcode::*;
    let words = || operation_words(layout, value);
    match value.opcode() {
        Some(UDiv | SDiv | URem | SRem | FDiv | FRem) => DIVISION_TEMPORARIES * words(),
        Some(AtomicRMW | AtomicCmpXchg) => EXPANSION_TEMPORARIES * words(),
        Some(Mul | FPToUI | FPToSI | UIToFP | SIToFP | FPTrunc) if words() > 1 => {
            WIDE_ARITHMETIC_TEMPORARIES * words()
        }
        Some(AddrSpaceCast) => ADDRESS_TEMPORARIES,
        Some(ExtractElement | InsertElement)
            if value.operands().last().is_some_and(|index| !index.is_constant()) =>
        {
            // A variable index can go through a stack temporary.
            demand.has_hidden_stack_use = true;
            INDEXING_TEMPORARIES * words()
        }
        Some(Call) => match value.intrinsic() {
            Some(name) => intrinsic_temporaries(layout, value, name, demand),
            None => copied_words(layout, value),
        },
        _ => 0,
    }
}

/// The words of a call's `byval` arguments, which go through registers on their way to the stack.
fn copied_words<'m>(layout: &Layout<'m>, call: Value<'m>) -> u32 {
    let slots = (0..call.arguments().count()).map(AttributeSlot::Parameter);
    let copies = slots.filter_map(|slot| call.attribute_type(slot, "byval"));
    sum(copies.map(|ty| layout.size(ty).div_ceil(WORD).min(MOST_WORDS.into()) as u32))
}

fn intrinsic_temporaries<'m>(
    layout: &Layout<'m>,
    call: Value<'m>,
    name: &str,
    demand: &mut RegisterDemand,
) -> u32 {
    if name.starts_with("mem") {
        if let Some(bytes @ ..=LONGEST_INLINE_COPY) = call.operand(2).and_then(Value::unsigned) {
            return bytes as u32 + ADDRESS_TEMPORARIES;
        }
        // The counter of the loop outlives its blocks.
        (demand.has_branches, demand.cross_block_sgprs) = (true, MASK);
        return COPY_LOOP_TEMPORARIES;
    }
    if NEED_STACK.iter().any(|part| name.contains(part)) {
        demand.has_hidden_stack_use = true;
        return 0;
    }
    if call.is_intrinsic_among(&CHEAP) {
        return 0;
    }
    let is_vector = |operand: Value<'m>| matches!(operand.ty().shape(), Shape::Vector { .. });
    demand.has_hidden_stack_use |=
        !name.starts_with("amdgcn.") && call.arguments().chain([call]).any(is_vector);
    EXPANSION_TEMPORARIES * operation_words(layout, call)
}
