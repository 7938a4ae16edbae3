//! Functions and global variables.

use std::iter::successors;

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::{LLVMLinkage, LLVMVisibility};

use super::{Block, Opcode, Value};
use crate::program::Linkage;

const AMDGPU_KERNEL: u32 = 91;
const SPIR_KERNEL: u32 = 76;
const PTX_KERNEL: u32 = 71;

impl<'m> Value<'m> {
    pub fn linkage(self) -> Linkage {
        use LLVMLinkage::*;
        match given!(self.is_global(), LLVMGetLinkage(self.raw())) {
            Some(LLVMInternalLinkage | LLVMPrivateLinkage) => Linkage::Local,
            Some(LLVMWeakAnyLinkage | LLVMLinkOnceAnyLinkage) => Linkage::Replaceable,
            Some(LLVMWeakODRLinkage | LLVMLinkOnceODRLinkage) => Linkage::Merged,
            Some(LLVMAvailableExternallyLinkage) => Linkage::AvailableExternally,
            _ => Linkage::External,
        }
    }

    /// Gives a definition that no other code object can name the linkage that says so, as a linker does.
    pub fn internalize_if_hidden(self) {
        let is_definition = self.is_global() && !self.is_declaration();
        let visibility = given!(is_definition, LLVMGetVisibility(self.raw()));
        let is_hint = self.linkage() == Linkage::AvailableExternally;
        given!(
            visibility == Some(LLVMVisibility::LLVMHiddenVisibility) && !is_hint,
            LLVMSetLinkage(self.raw(), LLVMLinkage::LLVMInternalLinkage)
        );
    }

    /// Changes the name of a function or a variable.
    pub fn rename(self, name: &str) {
        given!(self.is_global(), LLVMSetValueName2(self.raw(), name.as_ptr().cast(), name.len()));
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
        self.is_known_intrinsic() || (self.is_function() && self.name_bytes().starts_with(b"llvm."))
    }

    /// Whether it is an intrinsic that this LLVM has.
    pub fn is_known_intrinsic(self) -> bool {
        given!(self.is_function(), LLVMGetIntrinsicID(self.raw()) != 0) == Some(true)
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
        successors(first, |block| unsafe { Block::new(LLVMGetNextBasicBlock(block.raw())) })
    }

    pub fn instructions(self) -> impl Iterator<Item = Self> {
        self.blocks().flat_map(Block::instructions)
    }

    pub fn allocas(self) -> impl Iterator<Item = Self> {
        self.instructions().filter(|instruction| instruction.is(Opcode::Alloca))
    }
}
