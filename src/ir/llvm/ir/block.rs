//! Basic blocks.

use std::iter::successors;
use std::marker::PhantomData;
use std::ptr::NonNull;

use inkwell::llvm_sys::LLVMBasicBlock;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::LLVMBasicBlockRef;

use super::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Block<'m>(NonNull<LLVMBasicBlock>, PhantomData<&'m ()>);

impl<'m> Block<'m> {
    /// # Safety
    /// `raw` is null or a block that lives for `'m`.
    pub(super) unsafe fn new(raw: LLVMBasicBlockRef) -> Option<Self> {
        NonNull::new(raw).map(|raw| Self(raw, PhantomData))
    }

    pub(super) fn raw(self) -> LLVMBasicBlockRef {
        self.0.as_ptr()
    }

    pub fn function(self) -> Option<Value<'m>> {
        // SAFETY: takes any block.
        unsafe { Value::new(LLVMGetBasicBlockParent(self.raw())) }
    }

    pub fn instructions(self) -> impl Iterator<Item = Value<'m>> {
        // SAFETY: takes any block, and each step is given an instruction.
        let first = unsafe { Value::new(LLVMGetFirstInstruction(self.raw())) };
        // SAFETY: as above.
        successors(first, |instruction| unsafe { Value::new(LLVMGetNextInstruction(instruction.raw())) })
    }

    pub fn terminator(self) -> Option<Value<'m>> {
        // SAFETY: takes any block, and gives null if it has no terminator.
        unsafe { Value::new(LLVMGetBasicBlockTerminator(self.raw())) }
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
