//! Another toolchain's `llc`. As the worker's child it shares the worker's limits, and its end.

use std::ffi::OsStr;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::process::{Signal, set_parent_process_death_signal};

use crate::temporary;
use crate::worker::LlcOutput;

pub fn run(program: &OsStr, arguments: &[String], input: &[u8]) -> io::Result<LlcOutput> {
    let mut command = Command::new(program);
    command.args(arguments).env("LLVM_DISABLE_SYMBOLIZATION", "1").stdin(temporary::holding(input)?);
    // SAFETY: between fork and exec, this makes one system call and allocates nothing.
    unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
    let output = command.output()?;
    Ok(LlcOutput {
        failure: (!output.status.success()).then(|| output.status.to_string()),
        stdout: output.stdout,
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    })
}
