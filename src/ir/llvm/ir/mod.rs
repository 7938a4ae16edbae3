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
mod module;
mod opcode;
mod predicate;
mod types;
mod value;

use std::ffi::c_char;

pub(super) use attributes::is_attribute;
pub use attributes::{AttributeSet, AttributeSlot};
pub use block::Block;
pub use debug::DebugInfo;
pub use module::Module;
pub use opcode::Opcode;
pub use types::{Layout, Shape, Type};
pub use value::Value;

/// # Safety
/// `start` is null or points at `length` bytes that live for `'a`.
unsafe fn bytes<'a>(start: *const c_char, length: usize) -> &'a [u8] {
    // SAFETY: the caller's promise.
    if start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start.cast(), length) } }
}

/// # Safety
/// `message` is a string that LLVM made for its caller to dispose of.
unsafe fn take_message(message: *mut c_char) -> String {
    // SAFETY: the caller's promise.
    unsafe {
        let text = std::ffi::CStr::from_ptr(message).to_string_lossy().into_owned();
        inkwell::llvm_sys::core::LLVMDisposeMessage(message);
        text
    }
}
