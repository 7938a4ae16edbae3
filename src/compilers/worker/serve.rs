//! The worker's main loop.

use std::io::{self, Write};
use std::os::unix::process::parent_id;
use std::process::ExitCode;
use std::time::Duration;
use std::{env, thread};

use rustix::process::{Resource, Rlimit, Signal, getpid, getrlimit, kill_process_group, setrlimit};

use super::{InProcess, Job, Llvm, wire};
use crate::ir::llvm::{self, die};
use crate::support::resources;

/// LLVM recurses on the nesting of constants and types.
const STACK_BYTES: usize = 512 << 20;
const WATCH_INTERVAL: Duration = Duration::from_millis(200);

/// Runs the worker: answers jobs on standard input until it closes.
pub fn serve() -> ExitCode {
    let Some(memory_bytes) = memory_limit_argument() else {
        let _ = writeln!(
            io::stderr(),
            "{}: scratchlint starts this program; it has no use on its own",
            wire::greeting()
        );
        return ExitCode::from(2);
    };
    // Under a low limit on memory, the stack must leave most of it for the rest.
    let stack_bytes =
        resources::memory_limit().map_or(STACK_BYTES, |limit| STACK_BYTES.min((limit / 8) as usize));
    limit_memory(memory_bytes);
    std::panic::set_hook(Box::new(|panic| die(&format!("a fault in scratchlint, which {panic}"))));
    llvm::die_on_fatal_errors();

    let parent = parent_id();
    let answering = thread::Builder::new().stack_size(stack_bytes).spawn(|| match answer_jobs() {
        Err(error) if !is_hang_up(&error) => die(&error.to_string()),
        _ => {}
    });
    let answering = answering.unwrap_or_else(|error| die(&format!("cannot start a thread: {error}")));
    // A job can take an hour, and nobody may be left to answer by then.
    while !answering.is_finished() && parent_id() == parent {
        thread::sleep(WATCH_INTERVAL);
    }
    // The group holds this process and whatever it has started.
    let _ = kill_process_group(getpid(), Signal::KILL);
    die("scratchlint is gone")
}

/// `None` unless the arguments are those that scratchlint gives a worker.
fn memory_limit_argument() -> Option<u64> {
    let mut arguments = env::args_os().skip(1);
    if arguments.next()? != wire::SERVE {
        return None;
    }
    arguments.next()?.to_str()?.parse().ok()
}

fn is_hang_up(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::UnexpectedEof | io::ErrorKind::BrokenPipe)
}

fn answer_jobs() -> io::Result<()> {
    let mut input = io::stdin().lock();
    let mut output = io::stdout().lock();
    wire::send(&mut output, &[wire::greeting().as_bytes()])?;
    loop {
        let request = wire::receive(&mut input)?;
        let job: Job<'_> = postcard::from_bytes(&request).map_err(io::Error::other)?;
        match InProcess.run(&job) {
            Ok(answer) => wire::send(&mut output, &[&answer, &[wire::DONE]])?,
            Err(refusal) => {
                wire::send(&mut output, &[refusal.problem.message.as_bytes(), &[wire::ending_of(&refusal)]])?;
            }
        }
    }
}

/// Past the limit an allocation fails, and LLVM says "out of memory" and aborts.
fn limit_memory(bytes: u64) {
    let wanted = bytes.saturating_add(STACK_BYTES as u64);
    let Rlimit { current, maximum } = getrlimit(Resource::Data);
    let _ =
        setrlimit(Resource::Data, Rlimit { current: Some(current.unwrap_or(u64::MAX).min(wanted)), maximum });
    // A crash on a damaged file is expected, and must not leave a core file in the user's folder.
    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), ..getrlimit(Resource::Core) });
}
