//! Ending a process in which LLVM is still at work.

use std::ffi::{CStr, c_char};
use std::io::{self, Write};

use inkwell::llvm_sys::error_handling::LLVMInstallFatalErrorHandler;

/// Makes LLVM's fatal errors end the process as [`die`] does.
pub fn die_on_fatal_errors() {
    // SAFETY: the handler has the signature that LLVM expects, and does not return.
    unsafe { LLVMInstallFatalErrorHandler(Some(die_of_fatal_error)) };
}

extern "C" fn die_of_fatal_error(reason: *const c_char) {
    // SAFETY: LLVM passes a C string.
    die(&unsafe { CStr::from_ptr(reason) }.to_string_lossy());
}

/// The command line reports the last line of standard error.
pub fn die(reason: &str) -> ! {
    let _ = writeln!(io::stderr(), "{}", reason.split_whitespace().collect::<Vec<_>>().join(" "));
    // `exit` would run LLVM's destructors under the thread that is still using it.
    // SAFETY: `_exit` takes any status and does not return.
    unsafe { _exit(1) }
}

unsafe extern "C" {
    fn _exit(status: i32) -> !;
}
