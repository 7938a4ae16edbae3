//! The limits that `ulimit` has set on this process.

use std::io;
use std::sync::LazyLock;

use rustix::io::Errno;
use rustix::process::{Resource, getrlimit};

/// Each limit, its option, and what one thread with its worker is taken to need of it.
const LIMITS: [(Resource, &str, u64); 4] = [
    // This one counts all of the user's threads, so much of it may be in use.
    (Resource::Nproc, "-u", 512),
    (Resource::Nofile, "-n", 24),
    (Resource::As, "-v", 2 << 30),
    (Resource::Data, "-d", 2 << 30),
];
/// A limit with room for this many threads is not what made anything fail.
const AMPLE_THREADS: u64 = 8;

/// How many threads the limits have room for, if that is fewer than the machine has cores.
pub fn reduced_threads() -> Option<usize> {
    let room =
        LIMITS.iter().filter_map(|&(resource, _, each)| Some(getrlimit(resource).current? / each)).min()?;
    usize::try_from(room.max(1)).ok().filter(|&threads| threads < cores() || threads == 1)
}

/// Those that this process may use.
pub fn cores() -> usize {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    *CORES
}

/// The smaller of the limits on address space and on data, in bytes.
pub fn memory_limit() -> Option<u64> {
    [Resource::As, Resource::Data].into_iter().filter_map(|resource| getrlimit(resource).current).min()
}

/// Rust aborts when an allocation fails, after saying so. Under a cap on memory, this makes that an exit with `status`.
pub fn exit_instead_of_aborting(status: i32) {
    if memory_limit().is_some() {
        let always = std::sync::Arc::new(true.into());
        // Without the handler, the run still fails.
        let _ =
            signal_hook::flag::register_conditional_shutdown(signal_hook::consts::SIGABRT, status, always);
    }
}

/// The end of a message, which names the limits that are low. Empty if none is.
pub fn hint() -> String {
    let mut low = Vec::new();
    for (resource, option, each) in LIMITS {
        if let Some(limit) = getrlimit(resource).current.filter(|limit| limit / each < AMPLE_THREADS) {
            let in_kibibytes = matches!(resource, Resource::As | Resource::Data);
            low.push(format!("`ulimit {option}` is {}", if in_kibibytes { limit / 1024 } else { limit }));
        }
    }
    if low.is_empty() { String::new() } else { format!("; {} here, which may be too low", low.join(" and ")) }
}

pub fn is_shortage(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::OutOfMemory | io::ErrorKind::WouldBlock)
        || matches!(Errno::from_io_error(error), Some(Errno::MFILE | Errno::NFILE))
}
