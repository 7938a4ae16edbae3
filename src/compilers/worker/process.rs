//! One worker process. It is watched from here, so that a hang of any kind ends.
//!
//! A worker leads a process group, which the programs that it runs join. Whichever side outlives the other ends
//! the whole group, so nothing is left behind by a wrapper script either.

use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::time::Duration;

use rustix::io::ioctl_fionbio;
use rustix::process::{Pid, Signal, kill_process_group};

use super::limits::{Limits, MEMORY_VARIABLE, START_TIME, TIME_VARIABLE};
use super::timed::TimedPipe;
use super::{Interrupt, wire};
use crate::ir::llvm::BUILT_IN;
use crate::support::problem::Problem;
use crate::support::{resources, temporary};

const PROGRAM: &str = "scratchlint-llvm";
/// As LLVM and Rust put it. The only exception that LLVM throws is `bad_alloc`.
const OUT_OF_MEMORY: [&str; 4] = ["out of memory", "memory allocation of", "bad_alloc", "foreign exception"];

pub struct Worker {
    process: Child,
    requests: ChildStdin,
    answers: ChildStdout,
    /// Its standard error. A file never fills up, as a pipe that nobody reads would.
    log: File,
    /// Once it has been waited for, its number may be another group's.
    status: Option<ExitStatus>,
    inherited: Surroundings,
}

/// What a worker takes over from this process, and passes on to the compilers that it runs.
#[derive(PartialEq)]
struct Surroundings {
    folder: Option<PathBuf>,
    environment: Vec<(OsString, OsString)>,
}

impl Surroundings {
    fn now() -> Self {
        Self { folder: env::current_dir().ok(), environment: env::vars_os().collect() }
    }
}

impl Worker {
    pub fn start(program: Option<&Path>, limits: &Limits) -> Result<Self, Problem> {
        let program = program.map_or_else(locate, Path::to_owned);
        let log = temporary::holding(&[]).map_err(no_log)?;
        tracing::info!("starting the worker {}", program.display());
        let mut command = Command::new(&program);
        command.args([wire::SERVE, &limits.memory_bytes.to_string()]).process_group(0);
        let mut worker = Self::spawn(command, log).map_err(|error| not_spawned(&program, error))?;
        let greeting = worker.exchange(None, START_TIME, &Interrupt::default()).map_err(no_greeting)?;
        if greeting != wire::greeting().as_bytes() {
            return Err(Problem::tool(format!(
                "{} is {}, but {} is needed: install both programs from one build",
                program.display(),
                String::from_utf8_lossy(&greeting),
                wire::greeting()
            )));
        }
        Ok(worker)
    }

    fn spawn(mut command: Command, log: File) -> io::Result<Self> {
        let mut process =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log.try_clone()?).spawn()?;
        let requests = process.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let answers = process.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let worker = Self { process, requests, answers, log, status: None, inherited: Surroundings::now() };
        ioctl_fionbio(&worker.requests, true)?;
        ioctl_fionbio(&worker.answers, true)?;
        Ok(worker)
    }

    /// While it waited, it may have been killed, or this process may have changed its folder or environment.
    pub fn if_still_fit(mut self) -> Option<Self> {
        self.status = self.process.try_wait().ok()?;
        if self.status.is_some() || self.inherited != Surroundings::now() {
            return None;
        }
        Some(self)
    }

    /// Sends the request, if there is one, and waits for a message. After an error the worker is dead.
    pub fn exchange(
        &mut self,
        request: Option<&[u8]>,
        limit: Duration,
        interrupt: &Interrupt,
    ) -> Result<Vec<u8>, Problem> {
        match self.converse(request, limit, interrupt) {
            Ok(answer) => Ok(answer),
            Err(error) if error.kind() == io::ErrorKind::TimedOut => {
                let _ = self.stop();
                interrupt.check()?;
                let seconds = limit.as_secs();
                Err(Problem::tool(format!("it took over {seconds} s ({TIME_VARIABLE} sets the limit)")))
            }
            Err(_) => Err(Problem::tool(self.last_words())),
        }
    }

    fn converse(
        &mut self,
        request: Option<&[u8]>,
        mut limit: Duration,
        interrupt: &Interrupt,
    ) -> io::Result<Vec<u8>> {
        let time_left = &mut limit;
        if let Some(request) = request {
            self.log.set_len(0)?;
            self.log.rewind()?;
            wire::send(&mut TimedPipe { pipe: &mut self.requests, time_left, interrupt }, &[request])?;
        }
        wire::receive(&mut TimedPipe { pipe: &mut self.answers, time_left, interrupt })
    }

    /// Why a worker that stopped answering did so: its last line, else how it ended.
    fn last_words(&mut self) -> String {
        let status = self.stop();
        let mut log = Vec::new();
        let _ = self.log.rewind().and_then(|()| self.log.read_to_end(&mut log));
        let log = String::from_utf8_lossy(&log);
        if OUT_OF_MEMORY.iter().any(|words| log.contains(words)) {
            return format!("it ran out of memory ({MEMORY_VARIABLE} sets the limit){}", resources::hint());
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
        if self.status.is_none() {
            let _ = kill_process_group(Pid::from_child(&self.process), Signal::KILL);
        }
        Ok(*self.status.insert(self.process.wait()?))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.stop();
    }
}

fn install_hint() -> String {
    format!(
        "install {BUILT_IN} (Debian: llvm-{}-dev) and build scratchlint with its default features, or install its wheel",
        BUILT_IN.llvm
    )
}

fn no_log(error: io::Error) -> Problem {
    if resources::is_shortage(&error) {
        return Problem::tool(format!("cannot start a worker: {error}{}", resources::hint()));
    }
    let folder = temporary::folder();
    Problem::tool(format!(
        "cannot make a temporary file in {} (TMPDIR sets the folder): {error}",
        folder.display()
    ))
}

fn not_spawned(program: &Path, error: io::Error) -> Problem {
    let program = program.display();
    Problem::tool(match error.kind() {
        io::ErrorKind::NotFound => format!("the worker {program} is missing: {}", install_hint()),
        _ => format!("cannot start the worker {program}: {error}{}", resources::hint()),
    })
}

/// Under a limit on resources, that limit is a likelier cause than a broken install.
fn no_greeting(cause: Problem) -> Problem {
    let limits = resources::hint();
    let advice = if limits.is_empty() { format!(": {}", install_hint()) } else { limits.clone() };
    let cause = cause.message.strip_suffix(&limits).unwrap_or(&cause.message);
    Problem::tool(format!("the worker did not start ({cause}){advice}"))
}

/// `SCRATCHLINT_WORKER`, else the worker beside this program, else the one on `PATH`.
fn locate() -> PathBuf {
    if let Some(named) = env::var_os("SCRATCHLINT_WORKER") {
        return named.into();
    }
    match own_path().map(|own| own.with_file_name(PROGRAM)) {
        Some(beside) if beside.exists() => beside,
        _ => PROGRAM.into(),
    }
}

/// In a chroot with no /proc, only the command line tells where this program is.
fn own_path() -> Option<PathBuf> {
    env::current_exe().ok().or_else(|| Path::new(&env::args_os().next()?).canonicalize().ok())
}
