//! A temporary folder, for programs that insist on files with names.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{io, thread};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use crate::support::problem::Problem;
use crate::support::temporary;

/// A compiler can still be adding files while the folder is removed.
const REMOVAL_ATTEMPTS: usize = 5;

static IN_USE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
static WANTS_HANDLERS: AtomicBool = AtomicBool::new(false);

/// It is removed when it is dropped.
pub struct TemporaryFolder(PathBuf);

/// Has Ctrl-C and its like remove the folders before they end the process. A library leaves signals to its host.
pub fn remove_folders_on_signals() {
    WANTS_HANDLERS.store(true, Ordering::Relaxed);
}

impl TemporaryFolder {
    pub fn new() -> Result<Self, Problem> {
        Self::make().map_err(|error| Problem::tool(format!("cannot make a temporary folder: {error}")))
    }

    fn make() -> io::Result<Self> {
        let mut in_use = in_use();
        if WANTS_HANDLERS.swap(false, Ordering::Relaxed) {
            handle_signals()?;
        }
        let path = tempfile::tempdir_in(std::path::absolute(temporary::folder())?)?.keep();
        in_use.push(path.clone());
        Ok(Self(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The path of a file in it, as an argument.
    pub fn file(&self, name: &str) -> String {
        self.0.join(name).display().to_string()
    }

    /// Gives the path of the new file.
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<String, Problem> {
        let path = self.file(name);
        fs::write(&path, bytes).map_err(|error| Problem::tool(format!("cannot write {path}: {error}")))?;
        Ok(path)
    }
}

impl Drop for TemporaryFolder {
    fn drop(&mut self) {
        let mut in_use = in_use();
        remove(&self.0);
        in_use.retain(|path| *path != self.0);
    }
}

fn in_use() -> MutexGuard<'static, Vec<PathBuf>> {
    IN_USE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn remove(folder: &Path) {
    for _ in 0..REMOVAL_ATTEMPTS {
        if fs::remove_dir_all(folder).is_ok() {
            break;
        }
    }
}

fn handle_signals() -> io::Result<()> {
    let ignored = ignored_signals();
    let mut signals =
        Signals::new([SIGHUP, SIGINT, SIGTERM].iter().filter(|&signal| ignored >> (signal - 1) & 1 == 0))?;
    thread::Builder::new().spawn(move || {
        if let Some(signal) = signals.forever().next() {
            // The lock is held to the end, so that no other thread makes another folder.
            let in_use = in_use();
            in_use.iter().for_each(|folder| remove(folder));
            let _ = emulate_default_handler(signal);
        }
    })?;
    Ok(())
}

/// A mask of the signals that this process was started with ignored, as under `nohup`. They must stay so.
fn ignored_signals() -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok()).unwrap_or(0)
}
