//! What every value has.

use std::borrow::Cow;
use std::iter::successors;
use std::marker::PhantomData;
use std::ptr::NonNull;

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::LLVMValueRef;
use inkwell::llvm_sys::{LLVMValue, LLVMValueKind};

use super::{Opcode, Shape, Type, bytes};

/// No register file has room for a longer vector.
const MOST_ELEMENTS: u64 = 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value<'m>(NonNull<LLVMValue>, PhantomData<&'m ()>);

macro_rules! kinds {
    ($($method:ident => $test:ident,)*) => {$(
        pub fn $method(self) -> bool {
            // SAFETY: the kind tests take any value.
            unsafe { !$test(self.raw()).is_null() }
        }
    )*};
}

impl<'m> Value<'m> {
    /// # Safety
    /// `raw` is null or a value that lives for `'m`.
    pub(super) unsafe fn new(raw: LLVMValueRef) -> Option<Self> {
        NonNull::new(raw).map(|raw| Self(raw, PhantomData))
    }

    pub(in crate::ir::llvm) fn raw(self) -> LLVMValueRef {
        self.0.as_ptr()
    }

    kinds! {
        is_argument => LLVMIsAArgument,
        is_instruction => LLVMIsAInstruction,
        is_user => LLVMIsAUser,
        is_constant => LLVMIsAConstant,
        is_constant_expression => LLVMIsAConstantExpr,
        is_global => LLVMIsAGlobalValue,
        is_function => LLVMIsAFunction,
        is_variable => LLVMIsAGlobalVariable,
        is_alias => LLVMIsAGlobalAlias,
        is_inline_assembly => LLVMIsAInlineAsm,
        is_null_pointer => LLVMIsAConstantPointerNull,
        is_undefined => LLVMIsAUndefValue,
        is_integer_constant => LLVMIsAConstantInt,
        is_float_constant => LLVMIsAConstantFP,
        is_metadata_node => LLVMIsAMDNode,
    }

    pub fn ty(self) -> Type<'m> {
        // SAFETY: every value has a type.
        unsafe { Type::new(LLVMTypeOf(self.raw())) }
    }

    pub fn name_bytes(self) -> &'m [u8] {
        let mut length = 0;
        // SAFETY: any value has a name, possibly empty, which LLVM keeps with it.
        unsafe { bytes(LLVMGetValueName2(self.raw(), &mut length), length) }
    }

    pub fn name(self) -> Cow<'m, str> {
        String::from_utf8_lossy(self.name_bytes())
    }

    /// The opcode of an instruction or a constant expression.
    #[inline]
    pub fn opcode(self) -> Option<Opcode> {
        // SAFETY: the opcode is asked of the kind that has one.
        let opcode = unsafe {
            match LLVMGetValueKind(self.raw()) {
                LLVMValueKind::LLVMInstructionValueKind => LLVMGetInstructionOpcode(self.raw()),
                LLVMValueKind::LLVMConstantExprValueKind => LLVMGetConstOpcode(self.raw()),
                _ => return None,
            }
        };
        Some(Opcode::of(opcode))
    }

    #[inline]
    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }

    pub fn operand_count(self) -> u32 {
        given!(self.is_user() || self.is_metadata_node(), LLVMGetNumOperands(self.raw()) as u32).unwrap_or(0)
    }

    pub fn operand(self, index: u32) -> Option<Self> {
        given!(index < self.operand_count(), Self::new(LLVMGetOperand(self.raw(), index)))?
    }

    /// The address that it starts from, if it has this opcode: a load's or a `getelementptr`'s.
    pub fn pointer_of(self, opcode: Opcode) -> Option<Self> {
        if self.is(opcode) { self.operand(0) } else { None }
    }

    pub fn operands(self) -> impl Iterator<Item = Self> {
        // SAFETY: the index is in range.
        (0..self.operand_count())
            .filter_map(move |index| unsafe { Self::new(LLVMGetOperand(self.raw(), index)) })
    }

    /// One entry per use, so a user can repeat. Plain constants keep no list of uses.
    pub fn users(self) -> impl Iterator<Item = Self> {
        // SAFETY: each step is given a use from the list.
        let first = NonNull::new(unsafe { LLVMGetFirstUse(self.raw()) });
        // SAFETY: as above.
        let uses = successors(first, |used| NonNull::new(unsafe { LLVMGetNextUse(used.as_ptr()) }));
        // SAFETY: as above.
        uses.filter_map(|used| unsafe { Self::new(LLVMGetUser(used.as_ptr())) })
    }

    pub fn is_unused(self) -> bool {
        self.users().next().is_none()
    }

    /// An integer constant of up to 64 bits, sign-extended.
    pub fn integer(self) -> Option<i64> {
        given!(
            self.is_integer_constant() && self.ty().integer_bits() <= 64,
            LLVMConstIntGetSExtValue(self.raw())
        )
    }

    /// An integer constant of up to 64 bits, zero-extended.
    pub fn unsigned(self) -> Option<u64> {
        given!(
            self.is_integer_constant() && self.ty().integer_bits() <= 64,
            LLVMConstIntGetZExtValue(self.raw())
        )
    }

    /// A floating-point constant, rounded to a double.
    pub fn real(self) -> Option<f64> {
        let mut loses_bits = 0;
        let is_scalar = self.is_float_constant() && self.ty().element() == self.ty();
        given!(is_scalar, LLVMConstRealGetDouble(self.raw(), &mut loses_bits))
    }

    /// Whether it is a constant with no bit set.
    pub fn is_zero(self) -> bool {
        given!(self.is_constant(), LLVMIsNull(self.raw()) != 0) == Some(true)
    }

    /// The elements of a constant vector.
    pub fn constant_elements(self) -> impl Iterator<Item = Self> {
        let length = match self.ty().shape() {
            Shape::Vector { length, .. } if self.is_constant() => length.min(MOST_ELEMENTS) as u32,
            _ => 0,
        };
        // SAFETY: it is a constant, and an element that cannot be told is null.
        (0..length).map_while(move |index| unsafe { Self::new(LLVMGetAggregateElement(self.raw(), index)) })
    }

    pub fn metadata_text(self) -> Option<Cow<'m, str>> {
        let mut length = 0;
        // SAFETY: this takes any value, and gives null for all but a metadata string.
        let start = unsafe { LLVMGetMDString(self.raw(), &mut length) };
        given!(!start.is_null(), String::from_utf8_lossy(bytes(start, length as usize)))
    }

    /// The value as LLVM prints it.
    pub fn to_text(self) -> String {
        // SAFETY: this takes any value, and gives a message.
        unsafe { super::take_message(LLVMPrintValueToString(self.raw())) }
    }

    /// The value under any casts between pointer types.
    pub fn without_casts(self) -> Self {
        let inner = |value: &Self| match value.opcode()? {
            Opcode::BitCast | Opcode::AddrSpaceCast => value.operand(0),
            _ => None,
        };
        // Unreachable code may cast a value to itself.
        successors(Some(self), inner).take(64).last().unwrap_or(self)
    }

    /// The stated alignment of an alloca, a load or a variable; 0 if there is none.
    pub fn alignment(self) -> u64 {
        given!(
            self.is_variable() || matches!(self.opcode(), Some(Opcode::Alloca | Opcode::Load)),
            LLVMGetAlignment(self.raw())
        )
        .map_or(0, u64::from)
    }

    /// The type that an alloca or global holds, that a call calls, or that a GEP steps through.
    pub fn content_type(self) -> Option<Type<'m>> {
        match self.opcode() {
            Some(Opcode::Alloca) => given!(true, Type::new(LLVMGetAllocatedType(self.raw()))),
            Some(Opcode::GetElementPtr) => {
                given!(true, Type::new(LLVMGetGEPSourceElementType(self.raw())))
            }
            Some(_) => given!(self.is_call(), Type::new(LLVMGetCalledFunctionType(self.raw()))),
            None => given!(self.is_global(), Type::new(LLVMGlobalGetValueType(self.raw()))),
        }
    }
}
