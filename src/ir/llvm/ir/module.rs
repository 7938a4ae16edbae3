//! A module's lists of globals.

use std::ffi::CStr;
use std::iter::successors;
use std::marker::PhantomData;

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::LLVMModuleRef;

use super::Value;

#[derive(Clone, Copy)]
pub struct Module<'m>(LLVMModuleRef, PhantomData<&'m ()>);

impl<'m> Module<'m> {
    pub(in crate::ir::llvm) fn of(owner: &'m inkwell::module::Module<'_>) -> Self {
        Self(owner.as_mut_ptr(), PhantomData)
    }

    pub fn functions(self) -> impl Iterator<Item = Value<'m>> {
        // SAFETY: the module is alive, and each step is given a function.
        let first = unsafe { Value::new(LLVMGetFirstFunction(self.0)) };
        // SAFETY: as above.
        successors(first, |function| unsafe { Value::new(LLVMGetNextFunction(function.raw())) })
    }

    pub fn variables(self) -> impl Iterator<Item = Value<'m>> {
        // SAFETY: the module is alive, and each step is given a global variable.
        let first = unsafe { Value::new(LLVMGetFirstGlobal(self.0)) };
        // SAFETY: as above.
        successors(first, |variable| unsafe { Value::new(LLVMGetNextGlobal(variable.raw())) })
    }

    /// The operands of the named metadata `name`.
    pub fn named_metadata(self, name: &CStr) -> Vec<Value<'m>> {
        // SAFETY: the buffer has the length that LLVM asks for.
        unsafe {
            let count = LLVMGetNamedMetadataNumOperands(self.0, name.as_ptr());
            let mut nodes = vec![std::ptr::null_mut(); count as usize];
            LLVMGetNamedMetadataOperands(self.0, name.as_ptr(), nodes.as_mut_ptr());
            nodes.into_iter().filter_map(|node| Value::new(node)).collect()
        }
    }
}
