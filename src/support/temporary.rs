//! Temporary files that have no name while they are in use, so that no way of dying leaves one behind.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use rustix::fs::{FlockOperation, flock};

/// As many as the kernel follows.
const MOST_LINKS: usize = 40;

/// An empty `TMPDIR` is as good as none.
pub fn folder() -> PathBuf {
    Some(std::env::temp_dir())
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or_else(|| "/tmp".into())
}

/// A file that holds `bytes`, ready to be read.
pub fn holding(bytes: &[u8]) -> io::Result<File> {
    let mut file = tempfile::tempfile_in(folder())?;
    file.write_all(bytes)?;
    file.rewind()?;
    Ok(file)
}

/// Replaces `path` with `bytes` in one step, so that no reader ever sees half a file.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // A link stays a link, even one whose target is yet to be made.
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    let chain: Vec<PathBuf> = std::iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS).collect();
    // A device, a pipe or an open descriptor, such as /dev/stdout, must be written to and not replaced.
    let is_descriptor = chain.iter().any(|step| step.starts_with("/dev/fd") || step.starts_with("/proc"));
    if is_descriptor
        || chain.len() == MOST_LINKS
        || fs::metadata(path).is_ok_and(|metadata| !metadata.is_file())
    {
        return File::options().append(true).open(path)?.write_all(bytes);
    }
    let mut file = AtomicWriteFile::open(chain.last().map_or(path, PathBuf::as_path))?;
    file.write_all(bytes)?;
    file.commit()
}

/// Waits until no other process holds `folder`, and holds it until the result is dropped.
pub fn lock(folder: &Path) -> io::Result<File> {
    let handle = File::open(folder)?;
    flock(&handle, FlockOperation::LockExclusive)?;
    Ok(handle)
}
