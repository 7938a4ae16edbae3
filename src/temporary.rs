//! Temporary files that have no name while they are in use, so that no way of dying leaves one behind.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

/// A file that holds `bytes`, ready to be read.
pub fn holding(bytes: &[u8]) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    file.write_all(bytes)?;
    file.rewind()?;
    Ok(file)
}

/// How this process can open `file` again, while it is open.
pub fn path_of(file: &File) -> PathBuf {
    format!("/dev/fd/{}", file.as_raw_fd()).into()
}

/// Replaces `path` with `bytes` in one step, so that no reader ever sees half a file.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        // A device or a pipe, such as /dev/stdout, must be written to and not replaced.
        return fs::write(path, bytes);
    }
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    let fill = |mut file: &File| {
        file.write_all(bytes)?;
        if let Some(metadata) = &existing {
            file.set_permissions(metadata.permissions())?;
        }
        file.sync_all()
    };
    #[cfg(target_os = "linux")]
    if let Ok(file) = nameless::create_in(folder) {
        fill(&file)?;
        if let Ok(named) = tempfile::Builder::new().make_in(folder, |name| nameless::link(&file, name)) {
            return Ok(named.persist(&path).map(drop)?);
        }
    }
    // Some file systems, such as NFS, have no nameless files.
    let file = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
    fill(file.as_file())?;
    Ok(file.persist(&path).map(drop)?)
}

/// Unlike those of `tempfile`, these get the usual permissions, and can be given a name.
#[cfg(target_os = "linux")]
mod nameless {
    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};

    use super::{File, Path, io, path_of};

    pub fn create_in(folder: &Path) -> io::Result<File> {
        Ok(open(folder, OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC, Mode::from(0o666))?.into())
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(linkat(CWD, path_of(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}
