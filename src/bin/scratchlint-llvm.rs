//! The worker: runs LLVM for `scratchlint`, so that a crash in LLVM costs one file and no more.

fn main() -> std::process::ExitCode {
    scratchlint::worker_main()
}
