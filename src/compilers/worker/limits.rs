//! What keeps a runaway LLVM from taking the machine.

use std::env;
use std::str::FromStr;
use std::time::Duration;

use super::{Invocation, Job};
use crate::support::problem::Problem;
use crate::support::quantity::Bytes;

pub const TIME_VARIABLE: &str = "SCRATCHLINT_TIME_LIMIT";
pub const MEMORY_VARIABLE: &str = "SCRATCHLINT_MEMORY_LIMIT";

pub const START_TIME: Duration = Duration::from_secs(30);
const READ_SECONDS: u64 = 30;
const READ_SECONDS_PER_MEGABYTE: u64 = 1;
const COMPILE_SECONDS: u64 = 3600;
const MEMORY_BYTES: u64 = 16 << 30;

/// For each worker.
pub struct Limits {
    seconds: Option<u64>,
    pub memory_bytes: u64,
}

impl Limits {
    pub fn from_environment() -> Result<Self, Problem> {
        let memory = setting(MEMORY_VARIABLE, "a size such as 32GiB")?;
        Ok(Self {
            seconds: setting(TIME_VARIABLE, "a whole number of seconds")?,
            memory_bytes: memory.map_or(MEMORY_BYTES, |Bytes(bytes)| bytes),
        })
    }

    /// For a job that takes this many bytes to send.
    pub fn time(&self, job: &Job<'_>, bytes: usize) -> Duration {
        Duration::from_secs(self.seconds.unwrap_or(match job {
            Job::Compile { .. } | Job::Extract { .. } | Job::Run(Invocation { is_query: false, .. }) => {
                COMPILE_SECONDS
            }
            _ => READ_SECONDS + READ_SECONDS_PER_MEGABYTE * (bytes as u64 >> 20),
        }))
    }
}

fn setting<T: FromStr>(name: &str, expected: &str) -> Result<Option<T>, Problem> {
    let text = env::var(name).unwrap_or_default();
    if text.is_empty() {
        return Ok(None);
    }
    match text.trim().parse() {
        Ok(value) => Ok(Some(value)),
        Err(_) => Err(Problem::setting(format!("{name} is `{text}`, and should be {expected}"))),
    }
}
