//! The worker's main loop, and the limits that keep a runaway LLVM from taking the machine.

use std::ffi::{CStr, c_char};
use std::io::{self, Write};
use std::os::unix::process::parent_id;
use std::process::ExitCode;
use std::str::FromStr;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, thread};

use inkwell::llvm_sys::error_handling::LLVMInstallFatalErrorHandler;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::InProcess;
use crate::quantity::Bytes;
use crate::worker::{Job, Llvm, wire};

/// LLVM recurses on the nesting of constants and types.
const STACK_BYTES: usize = 512 << 20;
const DEFAULT_MEMORY_BYTES: u64 = 16 << 30;
const READ_SECONDS: u64 = 30;
const READ_SECONDS_PER_MEGABYTE: u64 = 1;
const COMPILE_SECONDS: u64 = 3600;
const WATCH_INTERVAL: Duration = Duration::from_millis(200);

/// Runs the worker: answers jobs on standard input until it closes.
pub fn serve() -> ExitCode {
    if env::args_os().nth(1).is_none_or(|argument| argument != "--serve") {
        let _ = writeln!(
            io::stderr(),
            "{}: scratchlint starts this program; it has no use on its own",
            wire::GREETING
        );
        return ExitCode::from(2);
    }
    limit_memory();
    std::panic::set_hook(Box::new(|panic| die(&format!("a fault in scratchlint, which {panic}"))));
    // SAFETY: the handler has the signature that LLVM expects, and does not return.
    unsafe { LLVMInstallFatalErrorHandler(Some(die_of_fatal_error)) };

    let (deadlines, watched) = mpsc::channel();
    let answering =
        thread::Builder::new().stack_size(STACK_BYTES).spawn(move || match answer_jobs(&deadlines) {
            Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => die(&error.to_string()),
            _ => {}
        });
    let answering = answering.unwrap_or_else(|error| die(&format!("cannot start a thread: {error}")));
    watch(&watched);
    // A thread that a C++ exception is unwinding has yet to say so.
    answering.join().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn answer_jobs(deadlines: &mpsc::Sender<Option<Duration>>) -> io::Result<()> {
    let (mut input, mut output) = (io::stdin().lock(), io::stdout().lock());
    wire::send(&mut output, &[wire::GREETING.as_bytes()])?;
    loop {
        let request = wire::receive(&mut input)?;
        let job: Job<'_> = postcard::from_bytes(&request).map_err(io::Error::other)?;
        let _ = deadlines.send(Some(time_limit(&job, request.len())));
        let outcome = InProcess.run(&job);
        let _ = deadlines.send(None);
        match outcome {
            Ok(answer) => wire::send(&mut output, &[&[wire::DONE], &answer])?,
            Err(message) => wire::send(&mut output, &[&[wire::REFUSED], message.as_bytes()])?,
        }
    }
}

fn time_limit(job: &Job<'_>, bytes: usize) -> Duration {
    let stated = setting("SCRATCHLINT_TIME_LIMIT", "a whole number of seconds");
    Duration::from_secs(stated.unwrap_or(match job {
        Job::Compile { .. } => COMPILE_SECONDS,
        _ => READ_SECONDS + READ_SECONDS_PER_MEGABYTE * (bytes as u64 >> 20),
    }))
}

fn setting<T: FromStr>(name: &str, expected: &str) -> Option<T> {
    let text = env::var(name).ok().filter(|text| !text.is_empty())?;
    Some(
        text.trim().parse().unwrap_or_else(|_| die(&format!("{name} is `{text}`, and should be {expected}"))),
    )
}

/// Returns when the jobs end. Ends the process if one overruns, or if nobody is left to answer.
fn watch(deadlines: &mpsc::Receiver<Option<Duration>>) {
    let parent = parent_id();
    let mut running = None;
    loop {
        match deadlines.recv_timeout(WATCH_INTERVAL) {
            Ok(limit) => running = limit.map(|limit| (Instant::now(), limit)),
            Err(RecvTimeoutError::Disconnected) => return,
            Err(RecvTimeoutError::Timeout) if parent_id() != parent => die("scratchlint is gone"),
            Err(RecvTimeoutError::Timeout) => {
                if let Some((_, limit)) = running.filter(|(start, limit)| start.elapsed() > *limit) {
                    die(&format!(
                        "it took over {} s (SCRATCHLINT_TIME_LIMIT sets the limit)",
                        limit.as_secs()
                    ));
                }
            }
        }
    }
}

/// Past the limit an allocation fails, and LLVM says "out of memory" and aborts.
fn limit_memory() {
    let stated = setting("SCRATCHLINT_MEMORY_LIMIT", "a size such as 32GiB");
    let wanted = stated.map_or(DEFAULT_MEMORY_BYTES, |Bytes(bytes)| bytes).saturating_add(STACK_BYTES as u64);
    let Rlimit { current, maximum } = getrlimit(Resource::Data);
    let _ =
        setrlimit(Resource::Data, Rlimit { current: Some(current.unwrap_or(u64::MAX).min(wanted)), maximum });
    // A crash on a damaged file is expected, and must not leave a core file in the user's folder.
    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), ..getrlimit(Resource::Core) });
}

extern "C" fn die_of_fatal_error(reason: *const c_char) {
    // SAFETY: LLVM passes a C string.
    die(&unsafe { CStr::from_ptr(reason) }.to_string_lossy());
}

/// The command line reports the last line of standard error.
fn die(reason: &str) -> ! {
    let _ = writeln!(io::stderr(), "{}", reason.split_whitespace().collect::<Vec<_>>().join(" "));
    // `exit` would run LLVM's destructors under the thread that is still using it.
    // SAFETY: `_exit` takes any status and does not return.
    unsafe { _exit(1) }
}

unsafe extern "C" {
    fn _exit(status: i32) -> !;
}
