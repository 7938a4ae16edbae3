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
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};

use super::limits::{Limits, MEMORY_VARIABLE, START_TIME, TIME_VARIABLE};
use super::{Interrupt, wire};
use crate::ir::llvm::BUILT_IN;
use crate::support::{resources, temporary};

const PROGRAM: &str = "scratchlint-llvm";
/// As LLVM and Rust put it. The only exception that LLVM throws is `bad_alloc`.
const OUT_OF_MEMORY: [&str; 4] = ["out of memory", "memory allocation of", "bad_alloc", "foreign exception"];
/// Time is counted in ticks, so that a run which is suspended and resumed has not used it up.
const TICK: Duration = Duration::from_millis(250);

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
    pub fn start(program: Option<&Path>, limits: &Limits) -> Result<Self, String> {
        let program = program.map_or_else(locate, Path::to_owned);
        let log = temporary::holding(&[]).map_err(|error| {
            if resources::is_shortage(&error) {
                return format!("cannot start a worker: {error}{}", resources::hint());
            }
            let folder = temporary::folder();
            format!("cannot make a temporary file in {} (TMPDIR sets the folder): {error}", folder.display())
        })?;
        let mut command = Command::new(&program);
        command.args([wire::SERVE, &limits.memory_bytes.to_string()]).process_group(0);
        let mut worker = Self::spawn(command, log).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                format!("the worker {} is missing: {}", program.display(), install_hint())
            }
            _ => format!("cannot start the worker {}: {error}{}", program.display(), resources::hint()),
        })?;
        match worker.exchange(None, START_TIME, &Interrupt::default()) {
            Ok(greeting) if greeting == wire::greeting().as_bytes() => Ok(worker),
            Ok(greeting) => Err(format!(
                "{} is {}, but {} is needed: install both programs from one build",
                program.display(),
                String::from_utf8_lossy(&greeting),
                wire::greeting()
            )),
            Err(cause) => match resources::hint() {
                limits if limits.is_empty() => {
                    Err(format!("the worker did not start ({cause}): {}", install_hint()))
                }
                limits if cause.contains(&limits) => Err(format!("the worker did not start: {cause}")),
                limits => Err(format!("the worker did not start ({cause}){limits}")),
            },
        }
    }

    fn spawn(mut command: Command, log: File) -> io::Result<Self> {
        let mut process =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log.try_clone()?).spawn()?;
        let (requests, answers) =
            process.stdin.take().zip(process.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Self { process, requests, answers, log, status: None, inherited: Surroundings::now() })
    }

    /// While it waited, it may have been killed, or this process may have changed its folder or environment.
    pub fn if_still_fit(mut self) -> Option<Self> {
        self.status = self.process.try_wait().ok()?;
        (self.status.is_none() && self.inherited == Surroundings::now()).then_some(self)
    }

    /// Sends the request, if there is one, and waits for a message. After an error the worker is dead.
    pub fn exchange(
        &mut self,
        request: Option<&[u8]>,
        limit: Duration,
        interrupt: &Interrupt,
    ) -> Result<Vec<u8>, String> {
        let Self { process, requests, answers, log, .. } = self;
        let mut converse = || {
            if let Some(request) = request {
                log.set_len(0)?;
                log.rewind()?;
                wire::send(requests, &[request])?;
            }
            wire::receive(answers)
        };
        let watched: io::Result<_> = thread::scope(|scope| {
            let (waiting, answered) = mpsc::channel::<()>();
            let watchdog = thread::Builder::new().spawn_scoped(scope, move || {
                let mut ticks =
                    (0..limit.as_millis() / TICK.as_millis()).take_while(|_| interrupt.check().is_ok());
                let is_answered = |_| answered.recv_timeout(TICK) != Err(RecvTimeoutError::Timeout);
                !ticks.any(is_answered) && kill_group(process).is_ok()
            })?;
            let answer = converse();
            drop(waiting);
            Ok((answer, watchdog.join().unwrap_or(true)))
        });
        let (answer, is_late) =
            watched.map_err(|error| format!("cannot start a thread: {error}{}", resources::hint()))?;
        match answer {
            _ if is_late => {
                interrupt.check()?;
                Err(format!("it took over {} s ({TIME_VARIABLE} sets the limit)", limit.as_secs()))
            }
            Ok(answer) => Ok(answer),
            Err(_) => Err(self.last_words()),
        }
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
            let _ = kill_group(&self.process);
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

fn kill_group(worker: &Child) -> io::Result<()> {
    Ok(kill_process_group(Pid::from_child(worker), Signal::KILL)?)
}

/// `SCRATCHLINT_WORKER`, else the worker beside this program, else the one on `PATH`.
fn locate() -> PathBuf {
    // In a chroot with no /proc, only the command line tells where this program is.
    let own = || env::current_exe().ok().or_else(|| Path::new(&env::args_os().next()?).canonicalize().ok());
    let beside = || own().map(|own| own.with_file_name(PROGRAM)).filter(|path| path.exists());
    env::var_os("SCRATCHLINT_WORKER").map(PathBuf::from).or_else(beside).unwrap_or_else(|| PROGRAM.into())
}
