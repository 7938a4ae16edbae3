//! Worker processes: started when first needed, kept across files, replaced when they die.

use std::env;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Mutex, PoisonError};

use super::{Job, Llvm, wire};

const PROGRAM: &str = "scratchlint-llvm";
const INSTALL_HINT: &str =
    "install LLVM 22 (Debian: llvm-22-dev) and build scratchlint with its default features";
/// As LLVM and Rust put it. The only exception that LLVM throws is `bad_alloc`.
const OUT_OF_MEMORY: [&str; 4] = ["out of memory", "memory allocation of", "bad_alloc", "foreign exception"];
/// A worker keeps the memory of its largest job, so after one this large it is not kept.
const LARGE_JOB_BYTES: usize = 8 << 20;

/// As many workers as there are threads asking at once.
#[derive(Default)]
pub struct Workers {
    idle: Mutex<Vec<Worker>>,
}

impl Llvm for Workers {
    fn run(&self, job: &Job<'_>) -> Result<Vec<u8>, String> {
        let request = postcard::to_stdvec(job).map_err(|error| error.to_string())?;
        let waiting = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let mut worker = waiting.map_or_else(Worker::start, Ok)?;
        let Ok(mut answer) = worker.exchange(&request) else {
            return Err(format!("LLVM failed on this input: {}", worker.last_words()));
        };
        if request.len().max(answer.len()) < LARGE_JOB_BYTES {
            self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(worker);
        }
        match answer.first() {
            Some(&wire::DONE) => Ok(answer.split_off(1)),
            _ => Err(String::from_utf8_lossy(answer.get(1..).unwrap_or_default()).into_owned()),
        }
    }
}

struct Worker {
    process: Child,
    /// Its standard error. A file never fills up, as a pipe that nobody reads would.
    log: File,
}

impl Worker {
    fn start() -> Result<Self, String> {
        let program = locate();
        let log = tempfile::tempfile().map_err(|error| {
            format!(
                "cannot make a temporary file in {} (TMPDIR sets the folder): {error}",
                env::temp_dir().display()
            )
        })?;
        let mut worker = Self::spawn(Command::new(&program), log).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => format!("the worker {} is missing: {INSTALL_HINT}", program.display()),
            _ => format!("cannot start the worker {}: {error}", program.display()),
        })?;
        match worker.receive() {
            Ok(greeting) if greeting == wire::GREETING.as_bytes() => Ok(worker),
            Ok(greeting) => Err(format!(
                "{} is {}, but {} is needed: install both programs from one build",
                program.display(),
                String::from_utf8_lossy(&greeting),
                wire::GREETING
            )),
            Err(_) => Err(format!("the worker did not start ({}): {INSTALL_HINT}", worker.last_words())),
        }
    }

    fn spawn(mut command: Command, log: File) -> io::Result<Self> {
        command.arg("--serve").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log.try_clone()?);
        Ok(Self { process: command.spawn()?, log })
    }

    fn exchange(&mut self, request: &[u8]) -> io::Result<Vec<u8>> {
        self.log.set_len(0)?;
        self.log.rewind()?;
        wire::send(self.process.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?, &[request])?;
        self.receive()
    }

    fn receive(&mut self) -> io::Result<Vec<u8>> {
        wire::receive(self.process.stdout.as_mut().ok_or(io::ErrorKind::BrokenPipe)?)
    }

    /// Why a worker that stopped answering did so: its last line, else how it ended.
    fn last_words(&mut self) -> String {
        let status = self.stop();
        let mut log = Vec::new();
        let _ = self.log.rewind().and_then(|()| self.log.read_to_end(&mut log));
        let log = String::from_utf8_lossy(&log);
        if OUT_OF_MEMORY.iter().any(|words| log.contains(words)) {
            return "it ran out of memory (SCRATCHLINT_MEMORY_LIMIT sets the limit)".into();
        }
        match (log.lines().rfind(|line| !line.trim().is_empty()), status) {
            (Some(line), Ok(status)) if status.code().is_some() => line.trim().to_owned(),
            (Some(line), Ok(status)) => format!("it crashed ({status}) after saying: {}", line.trim()),
            (None, Ok(status)) => format!("it crashed ({status})"),
            (_, Err(error)) => error.to_string(),
        }
    }

    fn stop(&mut self) -> io::Result<ExitStatus> {
        // Killing a process that is already exiting does not change its status.
        let _ = self.process.kill();
        self.process.wait()
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.stop();
    }
}

/// `SCRATCHLINT_WORKER`, else the worker beside this program, else the one on `PATH`.
fn locate() -> PathBuf {
    let name = format!("{PROGRAM}{}", env::consts::EXE_SUFFIX);
    let beside = || env::current_exe().ok().map(|own| own.with_file_name(&name)).filter(|path| path.exists());
    env::var_os("SCRATCHLINT_WORKER").map(PathBuf::from).or_else(beside).unwrap_or_else(|| name.into())
}
