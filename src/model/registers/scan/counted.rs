//! Whether all of a function is of kinds whose registers and stack slots the model counts. The back end may expand
//! anything else in a way that nothing here shows, so no size that depends on it has an upper bound.
//!
//! Upstream: what `SITargetLowering` marks as legal, or lowers without a stack temporary or a loop.

use rustc_hash::FxHashSet;

use crate::ir::llvm::ir::{Layout, Opcode, Shape, Type, Value};
use crate::model::empirical::has_register_tuple;
use crate::model::intrinsics;

/// Upstream: `CallingConv::C`, `Fast`, `Cold`, `SPIR_FUNC`, `SPIR_KERNEL` and `AMDGPU_KERNEL`.
const CONVENTIONS: [u32; 6] = [0, 8, 9, 75, 76, 91];
/// Upstream: the attributes under which the back end adds code or registers of its own.
const ADDING_CODE: [&str; 5] = ["strictfp", "sanitize_address", "ssp", "sspstrong", "sspreq"];
/// Limit: the widest value that is followed word by word.
const WIDEST_BITS: u64 = 1 << 13;
/// ABI: the widest register tuple.
const WIDEST_TUPLE_BITS: u64 = 1024;

/// How much of what can be done with a type is counted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Support {
    Nothing,
    /// Moving it, and taking it apart or putting it together at fixed places.
    Parts,
    Everything,
}

/// An attribute, an intrinsic or an instruction, as IR writes it.
pub fn first_uncounted<'m>(layout: &Layout<'m>, function: Value<'m>) -> Option<String> {
    if let Some(attribute) = ADDING_CODE.iter().find(|attribute| function.has(attribute)) {
        return Some((*attribute).to_owned());
    }
    if let Some(convention) = function.calling_convention().filter(|number| !CONVENTIONS.contains(number)) {
        return Some(format!("cc {convention}"));
    }
    let mut check = Check { layout, counted_intrinsics: FxHashSet::default() };
    let instruction = function.instructions().find(|&instruction| !check.is_counted(instruction))?;
    Some(match instruction.intrinsic() {
        Some(name) => format!("llvm.{name}"),
        None => {
            let name = format!("{:?}", instruction.opcode()?).to_lowercase();
            format!("{name} {}", instruction.operand(0).unwrap_or(instruction).ty().to_text())
        }
    })
}

struct Check<'a, 'm> {
    layout: &'a Layout<'m>,
    counted_intrinsics: FxHashSet<Value<'m>>,
}

impl<'m> Check<'_, 'm> {
    fn is_counted(&mut self, instruction: Value<'m>) -> bool {
        use Opcode::*;
        let Some(opcode) = instruction.opcode() else { return false };
        let has_constant = |position| instruction.operand(position).is_some_and(Value::is_integer_constant);
        let needed = match opcode {
            Br | Unreachable | Fence | Alloca => return true,
            Other | CallBr => return false,
            Call | Invoke => return self.is_counted_call(instruction),
            BitCast if self.regroups_conditions(instruction) => return false,
            ExtractElement if !has_constant(1) => return self.can_be_indexed(instruction),
            InsertElement if !has_constant(2) => return self.can_be_indexed(instruction),
            Shl | LShr | AShr if has_constant(1) => Support::Parts,
            Load | Store | Phi | Select | Freeze | Ret | BitCast | Trunc | ZExt | SExt | And | Or | Xor
            | Add | Sub | ICmp | ExtractValue | InsertValue | ExtractElement | InsertElement
            | ShuffleVector => Support::Parts,
            // The product of two 64-bit numbers.
            Mul if instruction.ty().integer_bits() <= 128 => Support::Parts,
            _ => Support::Everything,
        };
        self.support(instruction.ty()) >= needed
            && instruction.operand(0).is_none_or(|operand| self.support(operand.ty()) >= needed)
    }

    fn is_counted_call(&mut self, call: Value<'m>) -> bool {
        let Some(callee) = call.callee() else { return false };
        if self.counted_intrinsics.contains(&callee) {
            return true;
        }
        let least_support = call.arguments().chain([call]).map(|value| self.support(value.ty())).min();
        let Some(name) = call.intrinsic() else {
            let is_plain = call.calling_convention().is_some_and(|number| CONVENTIONS.contains(&number));
            let returns_vector = matches!(call.ty().shape(), Shape::Vector { .. });
            let is_too_wide = returns_vector && self.layout.bits(call.ty()) > WIDEST_TUPLE_BITS;
            return is_plain && !is_too_wide && least_support >= Some(Support::Parts);
        };
        let needed = if name.starts_with("amdgcn.") { Support::Parts } else { Support::Everything };
        let is_counted = intrinsics::is_counted(name) && least_support >= Some(needed);
        if is_counted {
            self.counted_intrinsics.insert(callee);
        }
        is_counted
    }

    /// A vector of conditions has no layout in registers, so its bits can go through the stack.
    fn regroups_conditions(&self, cast: Value<'m>) -> bool {
        let is_long_mask = |value: Value<'m>| match value.ty().shape() {
            Shape::Vector { element, length } => element.integer_bits() == 1 && length > 8,
            _ => false,
        };
        cast.operands().chain([cast]).any(is_long_mask)
    }

    /// Whether the vector of an access at a variable index stays in registers.
    fn can_be_indexed(&self, access: Value<'m>) -> bool {
        let Some(vector) = access.operand(0).map(Value::ty) else { return false };
        let Shape::Vector { element, length } = vector.shape() else { return false };
        let is_one_pair = self.layout.bits(vector) <= 64 && length.is_power_of_two();
        self.support(vector) == Support::Everything
            && element.integer_bits() != 1
            && self.layout.bits(vector) <= WIDEST_TUPLE_BITS
            && (is_one_pair || has_register_tuple(self.layout.size(element), length))
    }

    fn support(&self, ty: Type<'m>) -> Support {
        match ty.shape() {
            Shape::Integer => match u64::from(ty.integer_bits()) {
                ..=64 => Support::Everything,
                65..=WIDEST_TUPLE_BITS => Support::Parts,
                _ => Support::Nothing,
            },
            Shape::Pointer { .. } => Support::Everything,
            Shape::Float if self.layout.bits(ty) <= 64 => Support::Everything,
            Shape::Float => Support::Nothing,
            _ if self.layout.bits(ty) > WIDEST_BITS => Support::Nothing,
            // An odd number of bytes can be widened through the stack.
            Shape::Vector { element, length }
                if self.layout.bits(element) == 8 && length % 2 == 1 && length > 1 =>
            {
                Support::Nothing
            }
            Shape::Vector { element, .. } if matches!(self.layout.bits(element), 1 | 8 | 16 | 32 | 64) => {
                Support::Everything
            }
            Shape::Vector { .. } => Support::Nothing,
            Shape::Array { element, .. } => self.support(element),
            // A struct without bits can nest exponentially.
            Shape::Struct if self.layout.size(ty) == 0 => Support::Everything,
            Shape::Struct => {
                ty.fields().map(|field| self.support(field)).min().unwrap_or(Support::Everything)
            }
            Shape::Other => Support::Everything,
        }
    }
}
