//! Instructions.

use std::borrow::Cow;

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::{LLVMAtomicOrdering, LLVMTailCallKind};

use super::{Opcode, bytes};

use super::{Block, Value};

impl<'m> Value<'m> {
    pub fn block(self) -> Option<Block<'m>> {
        given!(self.is_instruction(), Block::new(LLVMGetInstructionParent(self.raw())))?
    }

    pub fn next(self) -> Option<Self> {
        given!(self.is_instruction(), Self::new(LLVMGetNextInstruction(self.raw())))?
    }

    /// Turns this pointer into an integer that nothing uses, so that it has escaped until dead code goes.
    pub fn expose(self) {
        let Some(next) = self.next().filter(|_| self.ty().address_space().is_some()) else { return };
        // SAFETY: both are instructions of one block, this one is a pointer, and the builder is not used again.
        unsafe {
            let context = LLVMGetValueContext(self.raw());
            let builder = LLVMCreateBuilderInContext(context);
            LLVMPositionBuilderBefore(builder, next.raw());
            LLVMBuildPtrToInt(builder, self.raw(), LLVMInt32TypeInContext(context), c"".as_ptr());
            LLVMDisposeBuilder(builder);
        }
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

    /// The indices of an `extractvalue` or an `insertvalue`.
    pub fn indices(self) -> &'m [u32] {
        let has_indices = self.is_instruction()
            && matches!(self.opcode(), Some(Opcode::LLVMExtractValue | Opcode::LLVMInsertValue));
        given!(
            has_indices,
            std::slice::from_raw_parts(LLVMGetIndices(self.raw()), LLVMGetNumIndices(self.raw()) as usize)
        )
        .unwrap_or_default()
    }

    /// An atomic load, store, exchange or update.
    pub fn is_atomic(self) -> bool {
        given!(self.is_instruction(), LLVMIsAtomic(self.raw()) != 0) == Some(true)
            && !self.is(Opcode::LLVMFence)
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
