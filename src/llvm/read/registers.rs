//! A ceiling on a function's demand for registers: enough for all its values at once.

use super::uniformity::UniformValues;
use crate::llvm::ir::{Layout, Opcode, Shape, Type, Value};
use crate::program::RegisterUse;

/// Above the largest register file, counting further tells nothing.
pub const CEILING: u32 = 1024;
/// A lane mask: a comparison's result, or what a branch saves.
pub const MASK: u32 = 2;

/// The registers that a value of this type is passed in.
pub fn pieces<'m>(layout: &Layout<'m>, ty: Type<'m>) -> u64 {
    match ty.shape() {
        Shape::Vector { element, length } if layout.bits(element) == 16 => length.div_ceil(2),
        Shape::Vector { element, length } | Shape::Array { element, length } => {
            pieces(layout, element).saturating_mul(length)
        }
        // A struct this large is in memory whatever its fields are, and they can nest exponentially.
        Shape::Struct if layout.size(ty) > 1 << 16 => layout.size(ty) / 4,
        Shape::Struct if layout.size(ty) > 0 => {
            ty.fields().map(|field| pieces(layout, field)).fold(0, u64::saturating_add)
        }
        _ => layout.bits(ty).div_ceil(32),
    }
}

pub fn width<'m>(layout: &Layout<'m>, ty: Type<'m>) -> u32 {
    pieces(layout, ty).min(CEILING.into()) as u32
}

pub fn count<'m>(layout: &Layout<'m>, function: Value<'m>, registers: &mut RegisterUse) {
    let (mut uniform, mut has_expanded) = (UniformValues::default(), false);
    for value in function.parameters().chain(function.instructions()) {
        if registers.at_most >= CEILING {
            registers.scalar_at_most = CEILING;
            return;
        }
        if value.intrinsic().is_some_and(|name| name.starts_with("lifetime.") || name.starts_with("dbg.")) {
            continue;
        }
        let is_branch =
            matches!(value.opcode(), Some(Opcode::LLVMBr | Opcode::LLVMSwitch)) && value.operand_count() > 1;
        let is_mask = is_branch || value.ty().integer_bits() == 1;
        let own = match is_branch {
            true => MASK * (value.operand_count() / 2).min(CEILING),
            false if is_mask => MASK,
            false => width(layout, value.ty()),
        };
        // Small constants are encoded in the instruction; others are loaded, and may be kept.
        let is_loaded = |operand: &Value<'m>| {
            operand.is_constant()
                && Some(*operand) != value.callee()
                && !matches!(operand.integer(), Some(-16..=64))
                && !operand.is_undefined()
        };
        let constants = value
            .operands()
            .filter(is_loaded)
            .map(|operand| width(layout, operand.ty()))
            .fold(0, u32::saturating_add);
        registers.has_hidden_stack_use |= !is_native(layout, value.ty())
            || value.operand(0).is_some_and(|operand| !is_native(layout, operand.ty()));
        let temporaries = expansion(layout, value, registers);
        // What a call passes, or a return, goes straight to vector registers. So does a frame address.
        let kept_constants = if value.is_call() || value.is(Opcode::LLVMRet) { 0 } else { constants };
        let is_scalar =
            (uniform.judge(value) && !value.is(Opcode::LLVMAlloca)) || is_mask || value.is(Opcode::LLVMPHI);
        let scalar = [if is_scalar { own } else { 0 }, kept_constants, temporaries];
        // An operation that is expanded can split the entry block, which makes a later alloca dynamic.
        registers.has_hidden_stack_use |= has_expanded && value.is(Opcode::LLVMAlloca);
        has_expanded |= temporaries > 0 && !value.is(Opcode::LLVMAddrSpaceCast);
        registers.at_most =
            [own, constants, temporaries].into_iter().fold(registers.at_most, u32::saturating_add);
        registers.scalar_at_most = scalar.into_iter().fold(registers.scalar_at_most, u32::saturating_add);
    }
}

/// Whether the hardware has operations for this type. Others can be taken apart through the stack.
fn is_native<'m>(layout: &Layout<'m>, ty: Type<'m>) -> bool {
    match ty.shape() {
        Shape::Vector { element, .. } => matches!(layout.bits(element), 8 | 16 | 32 | 64),
        Shape::Integer | Shape::Float | Shape::Pointer { .. } => layout.bits(ty) <= 64,
        Shape::Array { .. } | Shape::Struct | Shape::Other => true,
    }
}

/// The registers that an operation without a machine instruction takes while it is computed.
fn expansion<'m>(layout: &Layout<'m>, value: Value<'m>, registers: &mut RegisterUse) -> u32 {
    use Opcode::*;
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
    const NEED_STACK: [&str; 7] =
        ["wwm", "wqm", "set.inactive", "whole.wave", "frameaddress", "stacksave", "va_"];
    let operand_width = || value.operand(0).map_or(0, |operand| width(layout, operand.ty()));
    let wide = || width(layout, value.ty()).max(operand_width()).max(1);
    match value.opcode() {
        Some(LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem | LLVMFDiv | LLVMFRem) => 12 * wide(),
        Some(LLVMAtomicRMW | LLVMAtomicCmpXchg) => 8 * wide(),
        Some(LLVMMul | LLVMFPToUI | LLVMFPToSI | LLVMUIToFP | LLVMSIToFP | LLVMFPTrunc) if wide() > 1 => {
            4 * wide()
        }
        Some(LLVMAddrSpaceCast) => 4,
        Some(LLVMExtractElement | LLVMInsertElement)
            if value.operands().last().is_some_and(|index| !index.is_constant()) =>
        {
            // A variable index can go through a stack temporary.
            registers.has_hidden_stack_use = true;
            2 * wide()
        }
        Some(LLVMCall) => match value.intrinsic() {
            Some(name) if name.starts_with("mem") => match value.operand(2).and_then(Value::unsigned) {
                Some(bytes @ ..=1024) => bytes as u32 + 4,
                // A long copy becomes a loop, whose counter outlives its blocks.
                _ => {
                    (registers.has_branches, registers.lasting_scalar) = (true, MASK);
                    96
                }
            },
            Some(name) if NEED_STACK.iter().any(|part| name.contains(part)) => {
                registers.has_hidden_stack_use = true;
                0
            }
            Some(name) if !CHEAP.iter().any(|prefix| name.starts_with(prefix)) => {
                let is_vector = |operand: Value<'m>| matches!(operand.ty().shape(), Shape::Vector { .. });
                registers.has_hidden_stack_use |=
                    !name.starts_with("amdgcn.") && value.arguments().chain([value]).any(is_vector);
                8 * wide()
            }
            _ => 0,
        },
        _ => 0,
    }
}
