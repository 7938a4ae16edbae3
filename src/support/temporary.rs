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
    let Some(file) = file_behind(path) else {
        return File::options().append(true).open(path)?.write_all(bytes);
    };
    let mut file = AtomicWriteFile::open(file)?;
    file.write_all(bytes)?;
    file.commit()
}

/// The file that [`replace`] replaces. A link stays a link, even one whose target is yet to be made.
///
/// `None` for a device, a pipe or an open descriptor such as /dev/stdout, which is written to instead.
pub fn file_behind(path: &Path) -> Option<PathBuf> {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    let mut chain: Vec<PathBuf> =
        std::iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS).collect();
    let is_descriptor = chain.iter().any(|step| step.starts_with("/dev/fd") || step.starts_with("/proc"));
    let is_special = fs::metadata(path).is_ok_and(|metadata| !metadata.is_file());
    if is_descriptor || is_special || chain.len() == MOST_LINKS { None } else { chain.pop() }
}

/// Waits until no other process holds `folder`, and holds it until the result is dropped.
pub fn lock(folder: &Path) -> io::Result<File> {
    let handle = File::open(folder)?;
    flock(&handle, FlockOperation::LockExclusive)?;
    Ok(handle)
}
