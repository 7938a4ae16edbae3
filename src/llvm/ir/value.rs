//! Values and basic blocks.

use std::borrow::Cow;
use std::iter::successors;
use std::marker::PhantomData;
use std::ptr::NonNull;

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::{LLVMBasicBlockRef, LLVMValueRef};
use inkwell::llvm_sys::{LLVMAtomicOrdering, LLVMBasicBlock, LLVMTailCallKind, LLVMValue};

use super::{LLVMLinkage, Opcode, Type, bytes};

const AMDGPU_KERNEL: u32 = 91;
const SPIR_KERNEL: u32 = 76;
const PTX_KERNEL: u32 = 71;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value<'m>(NonNull<LLVMValue>, PhantomData<&'m ()>);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Block<'m>(NonNull<LLVMBasicBlock>, PhantomData<&'m ()>);

macro_rules! kinds {
    ($($method:ident => $test:ident,)*) => {$(
        pub fn $method(self) -> bool {
            // SAFETY: the kind tests take any value.
            unsafe { !$test(self.raw()).is_null() }
        }
    )*};
}

/// Calls the C API on a value whose kind `$holds` has checked; `None` for any other kind.
macro_rules! given {
    ($holds:expr, $call:expr) => {
        // SAFETY: the condition is the kind that the call casts to.
        if $holds { Some(unsafe { $call }) } else { None }
    };
}

impl<'m> Value<'m> {
    /// # Safety
    /// `raw` is null or a value that lives for `'m`.
    pub(super) unsafe fn new(raw: LLVMValueRef) -> Option<Self> {
        NonNull::new(raw).map(|raw| Self(raw, PhantomData))
    }

    pub fn raw(self) -> LLVMValueRef {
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
    pub fn opcode(self) -> Option<Opcode> {
        given!(self.is_instruction(), LLVMGetInstructionOpcode(self.raw()))
            .or_else(|| given!(self.is_constant_expression(), LLVMGetConstOpcode(self.raw())))
    }

    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }

    pub fn operand_count(self) -> u32 {
        given!(self.is_user() || self.is_metadata_node(), LLVMGetNumOperands(self.raw()) as u32).unwrap_or(0)
    }

    pub fn operand(self, index: u32) -> Option<Self> {
        given!(index < self.operand_count(), Self::new(LLVMGetOperand(self.raw(), index)))?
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

    /// The same, zero-extended.
    pub fn unsigned(self) -> Option<u64> {
        given!(
            self.is_integer_constant() && self.ty().integer_bits() <= 64,
            LLVMConstIntGetZExtValue(self.raw())
        )
    }

    pub fn metadata_text(self) -> Option<Cow<'m, str>> {
        let mut length = 0;
        // SAFETY: this takes any value, and gives null for all but a metadata string.
        let start = unsafe { LLVMGetMDString(self.raw(), &mut length) };
        given!(!start.is_null(), String::from_utf8_lossy(bytes(start, length as usize)))
    }

    /// The value under any casts between pointer types.
    pub fn without_casts(self) -> Self {
        let inner = |value: &Self| match value.opcode()? {
            Opcode::LLVMBitCast | Opcode::LLVMAddrSpaceCast => value.operand(0),
            _ => None,
        };
        // Unreachable code may cast a value to itself.
        successors(Some(self), inner).take(64).last().unwrap_or(self)
    }

    /// The stated alignment of an alloca or a variable; 0 if there is none.
    pub fn alignment(self) -> u64 {
        given!(self.is_variable() || self.is(Opcode::LLVMAlloca), LLVMGetAlignment(self.raw()))
            .map_or(0, u64::from)
    }

    /// The type that an alloca or global holds, that a call calls, or that a GEP steps through.
    pub fn content_type(self) -> Option<Type<'m>> {
        match self.opcode() {
            Some(Opcode::LLVMAlloca) => given!(true, Type::new(LLVMGetAllocatedType(self.raw()))),
            Some(Opcode::LLVMGetElementPtr) => {
                given!(true, Type::new(LLVMGetGEPSourceElementType(self.raw())))
            }
            Some(_) => given!(self.is_call(), Type::new(LLVMGetCalledFunctionType(self.raw()))),
            None => given!(self.is_global(), Type::new(LLVMGlobalGetValueType(self.raw()))),
        }
    }
}

/// Globals.
impl<'m> Value<'m> {
    pub fn linkage(self) -> Option<LLVMLinkage> {
        given!(self.is_global(), LLVMGetLinkage(self.raw()))
    }

    pub fn is_declaration(self) -> bool {
        given!(self.is_global(), LLVMIsDeclaration(self.raw())) == Some(1)
    }

    pub fn initializer(self) -> Option<Self> {
        given!(self.is_variable(), Self::new(LLVMGetInitializer(self.raw())))?
    }

    pub fn is_constant_variable(self) -> bool {
        given!(
            self.is_variable(),
            LLVMIsGlobalConstant(self.raw()) != 0 && LLVMIsExternallyInitialized(self.raw()) == 0
        ) == Some(true)
    }

    pub fn is_intrinsic(self) -> bool {
        self.is_function() && self.name_bytes().starts_with(b"llvm.")
    }

    /// Of a function or a call.
    pub fn calling_convention(self) -> Option<u32> {
        given!(self.is_function(), LLVMGetFunctionCallConv(self.raw()))
            .or_else(|| given!(self.is_call(), LLVMGetInstructionCallConv(self.raw())))
    }

    pub fn is_kernel(self) -> bool {
        matches!(self.calling_convention(), Some(AMDGPU_KERNEL | SPIR_KERNEL))
    }

    /// Undoes the reader's upgrade of `!nvvm.annotations`, where clang listed OpenMP kernels up to 19.
    pub fn restore_kernel_convention(self) {
        let upgraded = self.is_function() && self.calling_convention() == Some(PTX_KERNEL);
        given!(upgraded, LLVMSetFunctionCallConv(self.raw(), AMDGPU_KERNEL));
    }

    pub fn parameters(self) -> impl Iterator<Item = Self> {
        let first = given!(self.is_function(), Self::new(LLVMGetFirstParam(self.raw()))).flatten();
        // SAFETY: each step is given a parameter.
        successors(first, |parameter| unsafe { Self::new(LLVMGetNextParam(parameter.raw())) })
    }

    /// For a parameter, its function and its position.
    pub fn parameter_of(self) -> Option<(Self, usize)> {
        let function = given!(self.is_argument(), Self::new(LLVMGetParamParent(self.raw())))??;
        Some((function, function.parameters().position(|parameter| parameter == self)?))
    }

    pub fn blocks(self) -> impl Iterator<Item = Block<'m>> {
        let first = given!(self.is_function(), Block::new(LLVMGetFirstBasicBlock(self.raw()))).flatten();
        // SAFETY: each step is given a block.
        successors(first, |block| unsafe { Block::new(LLVMGetNextBasicBlock(block.0.as_ptr())) })
    }

    pub fn instructions(self) -> impl Iterator<Item = Self> {
        self.blocks().flat_map(Block::instructions)
    }
}

/// Instructions.
impl<'m> Value<'m> {
    pub fn block(self) -> Option<Block<'m>> {
        given!(self.is_instruction(), Block::new(LLVMGetInstructionParent(self.raw())))?
    }

    pub fn next(self) -> Option<Self> {
        given!(self.is_instruction(), Self::new(LLVMGetNextInstruction(self.raw())))?
    }

    pub fn is_call(self) -> bool {
        matches!(self.opcode(), Some(Opcode::LLVMCall | Opcode::LLVMInvoke | Opcode::LLVMCallBr))
    }

    pub fn callee(self) -> Option<Self> {
        given!(self.is_call(), Self::new(LLVMGetCalledValue(self.raw())))?
    }

    pub fn arguments(self) -> impl Iterator<Item = Self> {
        let count = given!(self.is_call(), LLVMGetNumArgOperands(self.raw())).unwrap_or(0);
        self.operands().take(count as usize)
    }

    /// For a call to an intrinsic, its name after `llvm.`.
    pub fn intrinsic(self) -> Option<&'m str> {
        let callee = self.callee().filter(|callee| callee.is_function())?;
        std::str::from_utf8(callee.name_bytes().strip_prefix(b"llvm.")?).ok()
    }

    pub fn is_marked_tail(self) -> bool {
        use LLVMTailCallKind::{LLVMTailCallKindMustTail, LLVMTailCallKindTail};
        let kind = given!(self.is(Opcode::LLVMCall), LLVMGetTailCallKind(self.raw()));
        matches!(kind, Some(LLVMTailCallKindTail | LLVMTailCallKindMustTail))
    }

    pub fn is_volatile(self) -> bool {
        use Opcode::{LLVMAtomicCmpXchg, LLVMAtomicRMW, LLVMLoad, LLVMStore};
        let accesses =
            matches!(self.opcode(), Some(LLVMLoad | LLVMStore | LLVMAtomicRMW | LLVMAtomicCmpXchg));
        given!(accesses, LLVMGetVolatile(self.raw()) != 0) == Some(true)
    }

    /// A load or store that is neither volatile nor atomic.
    pub fn is_simple_access(self) -> bool {
        let accesses = matches!(self.opcode(), Some(Opcode::LLVMLoad | Opcode::LLVMStore));
        given!(accesses, LLVMGetOrdering(self.raw())) == Some(LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic)
            && !self.is_volatile()
    }

    pub fn is_in_bounds(self) -> bool {
        given!(self.is(Opcode::LLVMGetElementPtr), LLVMIsInBounds(self.raw()) != 0) == Some(true)
    }

    /// A phi's values, each with the block that it comes from.
    pub fn incoming(self) -> impl Iterator<Item = (Self, Block<'m>)> {
        let count = given!(self.is(Opcode::LLVMPHI), LLVMCountIncoming(self.raw())).unwrap_or(0);
        // SAFETY: it is a phi, and the index is in range.
        (0..count).filter_map(move |index| unsafe {
            Self::new(LLVMGetIncomingValue(self.raw(), index))
                .zip(Block::new(LLVMGetIncomingBlock(self.raw(), index)))
        })
    }

    /// The text and the constraints of inline assembly.
    pub fn assembly(self) -> Option<(Cow<'m, str>, Cow<'m, str>)> {
        let (mut text, mut constraints) = (0, 0);
        given!(
            self.is_inline_assembly(),
            (
                String::from_utf8_lossy(bytes(LLVMGetInlineAsmAsmString(self.raw(), &mut text), text)),
                String::from_utf8_lossy(bytes(
                    LLVMGetInlineAsmConstraintString(self.raw(), &mut constraints),
                    constraints
                )),
            )
        )
    }
}

impl<'m> Block<'m> {
    /// # Safety
    /// `raw` is null or a block that lives for `'m`.
    unsafe fn new(raw: LLVMBasicBlockRef) -> Option<Self> {
        NonNull::new(raw).map(|raw| Self(raw, PhantomData))
    }

    pub fn function(self) -> Option<Value<'m>> {
        // SAFETY: takes any block.
        unsafe { Value::new(LLVMGetBasicBlockParent(self.0.as_ptr())) }
    }

    pub fn instructions(self) -> impl Iterator<Item = Value<'m>> {
        // SAFETY: takes any block, and each step is given an instruction.
        let first = unsafe { Value::new(LLVMGetFirstInstruction(self.0.as_ptr())) };
        // SAFETY: as above.
        successors(first, |instruction| unsafe { Value::new(LLVMGetNextInstruction(instruction.raw())) })
    }

    pub fn terminator(self) -> Option<Value<'m>> {
        // SAFETY: takes any block, and gives null if it has no terminator.
        unsafe { Value::new(LLVMGetBasicBlockTerminator(self.0.as_ptr())) }
    }

    pub fn successors(self) -> impl Iterator<Item = Self> {
        self.terminator().into_iter().flat_map(|terminator| {
            // SAFETY: it is a terminator.
            let count = unsafe { LLVMGetNumSuccessors(terminator.raw()) };
            // SAFETY: the index is in range.
            (0..count)
                .filter_map(move |index| unsafe { Self::new(LLVMGetSuccessor(terminator.raw(), index)) })
        })
    }
}
