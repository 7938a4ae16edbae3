//! Instructions.

use std::borrow::Cow;

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::{LLVMAtomicOrdering, LLVMFastMathAllowContract, LLVMTailCallKind};

use super::{Block, Opcode, Value, bytes};

impl<'m> Value<'m> {
    pub fn block(self) -> Option<Block<'m>> {
        given!(self.is_instruction(), Block::new(LLVMGetInstructionParent(self.raw())))?
    }

    pub fn next(self) -> Option<Self> {
        given!(self.is_instruction(), Self::new(LLVMGetNextInstruction(self.raw())))?
    }

    /// Keeps SROA from splitting this alloca, by an unused `ptrtoint`, which goes again with the dead code.
    pub fn block_sroa(self) {
        if self.ty().address_space().is_none() {
            return;
        }
        let Some(next) = self.next() else { return };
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
        matches!(self.opcode(), Some(Opcode::Call | Opcode::Invoke | Opcode::CallBr))
    }

    pub fn callee(self) -> Option<Self> {
        given!(self.is_call(), Self::new(LLVMGetCalledValue(self.raw())))?
    }

    pub fn called_function(self) -> Option<Self> {
        self.callee().filter(|callee| callee.is_function())
    }

    /// A call to anything but an intrinsic or inline assembly.
    pub fn is_real_call(self) -> bool {
        self.callee().is_some_and(|callee| !callee.is_inline_assembly() && !callee.is_intrinsic())
    }

    /// Whether it calls an intrinsic whose name after `llvm.` begins with one of these.
    pub fn is_intrinsic_among(self, prefixes: &[&str]) -> bool {
        self.intrinsic().is_some_and(|name| prefixes.iter().any(|prefix| name.starts_with(prefix)))
    }

    /// A lifetime marker or the like, which says something about an address and does nothing with it.
    pub fn is_marker(self) -> bool {
        self.is_intrinsic_among(&["lifetime.", "invariant.", "assume", "dbg."])
    }

    pub fn arguments(self) -> impl Iterator<Item = Self> {
        let count = given!(self.is_call(), LLVMGetNumArgOperands(self.raw())).unwrap_or(0);
        self.operands().take(count as usize)
    }

    /// For a call to an intrinsic, its name after `llvm.`.
    pub fn intrinsic(self) -> Option<&'m str> {
        std::str::from_utf8(self.called_function()?.name_bytes().strip_prefix(b"llvm.")?).ok()
    }

    pub fn is_marked_tail(self) -> bool {
        use LLVMTailCallKind::{LLVMTailCallKindMustTail, LLVMTailCallKindTail};
        let kind = given!(self.is(Opcode::Call), LLVMGetTailCallKind(self.raw()));
        matches!(kind, Some(LLVMTailCallKindTail | LLVMTailCallKindMustTail))
    }

    pub fn is_volatile(self) -> bool {
        use Opcode::{AtomicCmpXchg, AtomicRMW, Load, Store};
        let accesses = matches!(self.opcode(), Some(Load | Store | AtomicRMW | AtomicCmpXchg));
        given!(accesses, LLVMGetVolatile(self.raw()) != 0) == Some(true)
    }

    /// A load or store that is neither volatile nor atomic.
    pub fn is_simple_access(self) -> bool {
        let accesses = matches!(self.opcode(), Some(Opcode::Load | Opcode::Store));
        given!(accesses, LLVMGetOrdering(self.raw())) == Some(LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic)
            && !self.is_volatile()
    }

    /// Whether a floating-point operation may be fused with another.
    pub fn may_contract(self) -> bool {
        let is_arithmetic = matches!(self.opcode(), Some(Opcode::FAdd | Opcode::FSub | Opcode::FMul));
        let flags = given!(is_arithmetic && self.is_instruction(), LLVMGetFastMathFlags(self.raw()));
        flags.is_some_and(|flags| flags & LLVMFastMathAllowContract != 0)
    }

    /// Whether it is inline assembly that is marked `sideeffect`.
    pub fn has_side_effects(self) -> bool {
        given!(self.is_inline_assembly(), LLVMGetInlineAsmHasSideEffects(self.raw()) != 0) == Some(true)
    }

    pub fn is_in_bounds(self) -> bool {
        given!(self.is(Opcode::GetElementPtr), LLVMIsInBounds(self.raw()) != 0) == Some(true)
    }

    /// The indices of an `extractvalue` or an `insertvalue`.
    pub fn indices(self) -> &'m [u32] {
        let has_indices = self.is_instruction()
            && matches!(self.opcode(), Some(Opcode::ExtractValue | Opcode::InsertValue));
        given!(
            has_indices,
            std::slice::from_raw_parts(LLVMGetIndices(self.raw()), LLVMGetNumIndices(self.raw()) as usize)
        )
        .unwrap_or_default()
    }

    /// For each element of a `shufflevector`, which of its operands' it is. An undefined one is `None`.
    pub fn shuffle_mask(self) -> impl Iterator<Item = Option<u64>> {
        let is_shuffle = self.is_instruction() && self.is(Opcode::ShuffleVector);
        let count = given!(is_shuffle, LLVMGetNumMaskElements(self.raw())).unwrap_or(0);
        // SAFETY: it is a shuffle, and the index is in range.
        (0..count).map(move |index| unsafe { LLVMGetMaskValue(self.raw(), index) }.try_into().ok())
    }

    /// An atomic load, store, exchange or update.
    pub fn is_atomic(self) -> bool {
        given!(self.is_instruction(), LLVMIsAtomic(self.raw()) != 0) == Some(true) && !self.is(Opcode::Fence)
    }

    /// A phi's values, each with the block that it comes from.
    pub fn incoming(self) -> impl Iterator<Item = (Self, Block<'m>)> {
        let count = given!(self.is(Opcode::Phi), LLVMCountIncoming(self.raw())).unwrap_or(0);
        // SAFETY: it is a phi, and the index is in range.
        (0..count).filter_map(move |index| unsafe {
            Self::new(LLVMGetIncomingValue(self.raw(), index))
                .zip(Block::new(LLVMGetIncomingBlock(self.raw(), index)))
        })
    }

    /// The text and the constraints of inline assembly.
    pub fn assembly(self) -> Option<(Cow<'m, str>, Cow<'m, str>)> {
        let mut text = 0;
        let mut constraints = 0;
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
