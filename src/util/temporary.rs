//! Temporary files that have no name while they are in use, so that no way of dying leaves one behind.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;

/// A file that holds `bytes`, ready to be read.
pub fn holding(bytes: &[u8]) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    file.write_all(bytes)?;
    file.rewind()?;
    Ok(file)
}

/// Replaces `path` with `bytes` in one step, so that no reader ever sees half a file.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        // A device or a pipe, such as /dev/stdout, must be written to and not replaced.
        return fs::write(path, bytes);
    }
    // A link stays a link.
    let mut file = AtomicWriteFile::open(fs::canonicalize(path).unwrap_or_else(|_| path.into()))?;
    file.write_all(bytes)?;
    file.commit()
}
