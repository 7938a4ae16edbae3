//! The only user of LLVM.

mod disassemble;

/// Runs the worker.
pub fn serve() -> std::process::ExitCode {
    std::process::ExitCode::FAILURE
}
