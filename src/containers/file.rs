//! A file's bytes: mapped where that is possible, so that only the pages looked at are read.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Deref;
use std::path::Path;

use memmap2::Mmap;

use super::form;
use super::limits::PIECE_BYTES;
use crate::support::resources;

/// Below this, reading is quicker than mapping.
const SMALL_FILE_BYTES: u64 = 1 << 16;

pub enum Contents {
    Mapped(Mmap),
    Read(Vec<u8>),
}

impl Contents {
    /// `-` is standard input.
    pub fn open(path: &Path) -> Result<Self, String> {
        let opened = if is_stream(path) { Self::read(io::stdin().lock()) } else { Self::map(path) };
        opened.map_err(|error| cannot_read(&error))
    }

    #[allow(unsafe_code)]
    fn map(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        if !metadata.is_file() || metadata.len() < SMALL_FILE_BYTES {
            return Self::read(file);
        }
        // SAFETY: the mapping is only read, with checked offsets. As for a linker, the file must not be
        // rewritten in place meanwhile.
        unsafe { Mmap::map(&file) }.map(Self::Mapped).or_else(|_| Self::read(file))
    }

    fn read(mut stream: impl Read) -> io::Result<Self> {
        let mut bytes = form::read_head(&mut stream)?;
        if form::is_worth_reading(&bytes) {
            stream.take(PIECE_BYTES).read_to_end(&mut bytes)?;
        }
        if bytes.len() as u64 > PIECE_BYTES {
            return Err(io::Error::other(format!("a stream has a limit of {} GiB", PIECE_BYTES >> 30)));
        }
        Ok(Self::Read(bytes))
    }

    /// Gives back the pages under `part`, if it is part of a mapping, so that a large file never is in memory
    /// as a whole.
    #[allow(unsafe_code)]
    pub fn release(&self, part: &[u8]) {
        #[cfg(unix)]
        if let Self::Mapped(map) = self
            && map.as_ptr_range().contains(&part.as_ptr())
        {
            let offset = part.as_ptr().addr() - map.as_ptr().addr();
            // SAFETY: the mapping is shared and read-only, so a page that is dropped is read back unchanged.
            let _ =
                unsafe { map.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, offset, part.len()) };
        }
    }
}

impl Deref for Contents {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Mapped(map) => map,
            Self::Read(bytes) => bytes,
        }
    }
}

/// Whether `path` is `-`, which stands for standard input or output.
pub fn is_stream(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn cannot_read(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::NotFound => "no such file or folder".into(),
        _ if resources::is_shortage(error) => format!("cannot read it: {error}{}", resources::hint()),
        _ => format!("cannot read it: {error}"),
    }
}
