//! Safe views of the IR in a module.
//!
//! Every `unsafe` block here rests on two things. A handle is non-null and borrows its module, and
//! none is used after a pass has run, except functions that the pass keeps. And wherever the C API
//! casts without checking, the method checks the kind first.

/// Calls the C API on a value whose kind `$holds` has checked; `None` for any other kind.
macro_rules! given {
    ($holds:expr, $call:expr) => {
        // SAFETY: the condition is the kind that the call casts to.
        if $holds { Some(unsafe { $call }) } else { None }
    };
}

mod attributes;
mod block;
mod debug;
mod global;
mod instruction;
mod types;
mod value;

use std::ffi::c_char;
use std::iter::successors;

pub use attributes::{AttributeSlot, is_attribute};
pub use block::Block;
pub use debug::DebugInfo;
use inkwell::llvm_sys::core::*;
pub use inkwell::llvm_sys::{LLVMLinkage, LLVMOpcode as Opcode};
use inkwell::module::Module;
pub use types::{Layout, Shape, Type};
pub use value::Value;

pub fn functions<'m>(module: &'m Module<'_>) -> impl Iterator<Item = Value<'m>> {
    // SAFETY: the module is alive, and each step is given a function.
    let first = unsafe { Value::new(LLVMGetFirstFunction(module.as_mut_ptr())) };
    // SAFETY: as above.
    successors(first, |function| unsafe { Value::new(LLVMGetNextFunction(function.raw())) })
}

pub fn variables<'m>(module: &'m Module<'_>) -> impl Iterator<Item = Value<'m>> {
    // SAFETY: the module is alive, and each step is given a global variable.
    let first = unsafe { Value::new(LLVMGetFirstGlobal(module.as_mut_ptr())) };
    // SAFETY: as above.
    successors(first, |variable| unsafe { Value::new(LLVMGetNextGlobal(variable.raw())) })
}

/// The operands of the named metadata `name`.
pub fn named_metadata<'m>(module: &'m Module<'_>, name: &std::ffi::CStr) -> Vec<Value<'m>> {
    // SAFETY: the buffer has the length that LLVM asks for.
    unsafe {
        let count = LLVMGetNamedMetadataNumOperands(module.as_mut_ptr(), name.as_ptr());
        let mut nodes = vec![std::ptr::null_mut(); count as usize];
        LLVMGetNamedMetadataOperands(module.as_mut_ptr(), name.as_ptr(), nodes.as_mut_ptr());
        nodes.into_iter().filter_map(|node| Value::new(node)).collect()
    }
}

/// # Safety
/// `start` is null or points at `length` bytes that live for `'a`.
unsafe fn bytes<'a>(start: *const c_char, length: usize) -> &'a [u8] {
    // SAFETY: the caller's promise.
    if start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start.cast(), length) } }
}
