//! The command line. It never loads libLLVM; `scratchlint-llvm` does that for it.

fn main() -> std::process::ExitCode {
    scratchlint::cli_main()
}
