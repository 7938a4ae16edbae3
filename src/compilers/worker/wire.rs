//! Messages between the command line and a worker: a length, then that many bytes.

use std::io::{self, Read, Write};

use crate::ir::llvm::{BUILT_IN, Refusal};
use crate::support::problem::{Problem, ProblemKind};

/// A worker's first argument. The second is its limit on memory, in bytes.
pub const SERVE: &str = "--serve";

/// A worker's first message. Jobs are not self-describing, so both sides must be one build, for one LLVM.
pub fn greeting() -> String {
    format!(
        "scratchlint-llvm {} (build {}) for {BUILT_IN}",
        env!("CARGO_PKG_VERSION"),
        env!("SCRATCHLINT_BUILD_ID")
    )
}

/// The last byte of an answer. A refusal's other bytes are its message.
pub const DONE: u8 = 0;
const REFUSED: u8 = 1;
const UNREADABLE: u8 = 2;
const TOOL_FAILED: u8 = 3;

pub fn ending_of(refusal: &Refusal) -> u8 {
    match refusal.problem.kind {
        _ if refusal.is_unreadable => UNREADABLE,
        ProblemKind::Tool => TOOL_FAILED,
        _ => REFUSED,
    }
}

pub fn refusal(message: &[u8], ending: Option<u8>) -> Refusal {
    let message = String::from_utf8_lossy(message).into_owned();
    match ending {
        Some(UNREADABLE) => Refusal::unreadable(message),
        Some(TOOL_FAILED) => Refusal::of_tool(message),
        _ => Problem::input(message).into(),
    }
}

pub fn send(output: &mut impl Write, parts: &[&[u8]]) -> io::Result<()> {
    let length: usize = parts.iter().map(|part| part.len()).sum();
    output.write_all(&(length as u64).to_le_bytes())?;
    parts.iter().try_for_each(|part| output.write_all(part))?;
    output.flush()
}

pub fn receive(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 8];
    input.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    let mut message = Vec::new();
    if input.take(length).read_to_end(&mut message)? as u64 == length {
        Ok(message)
    } else {
        Err(io::ErrorKind::UnexpectedEof.into())
    }
}
