//! Runs another toolchain's program. As the worker's child it shares the worker's limits, and its end.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::Command;

use super::{Invocation, Output};
use crate::support::temporary;

pub fn run(invocation: &Invocation<'_>) -> io::Result<Output> {
    // With pipes, a daemon that the program leaves behind would keep this waiting.
    let stdout = temporary::holding(&[])?;
    let stderr = temporary::holding(&[])?;
    let mut command = Command::new(&invocation.program);
    command.args(&invocation.arguments).env("LLVM_DISABLE_SYMBOLIZATION", "1");
    command.envs(invocation.environment.iter().cloned());
    command
        .stdin(temporary::holding(invocation.input)?)
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?);
    if let Some(folder) = &invocation.folder {
        command.current_dir(folder);
    }
    let status = command.status()?;
    Ok(Output {
        failure: (!status.success()).then(|| status.to_string()),
        stdout: contents(stdout)?,
        stderr: String::from_utf8_lossy(&contents(stderr)?).into_owned(),
    })
}

fn contents(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
