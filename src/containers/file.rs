//! A file's bytes: mapped where that is possible, so that only the pages looked at are read.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Deref;
use std::path::Path;

use memmap2::Mmap;

use super::limits::{self, PIECE_BYTES};
use super::{identify, signature};
use crate::support::problem::Problem;
use crate::support::resources;

/// Below this, reading is quicker than mapping.
const SMALL_FILE_BYTES: u64 = 1 << 16;
const STEP_BYTES: u64 = 1 << 20;

pub enum Contents {
    Mapped(Mmap),
    Read(Vec<u8>),
}

impl Contents {
    /// `-` is standard input.
    pub fn open(path: &Path) -> Result<Self, Problem> {
        if is_stream(path) { Self::read_stream(io::stdin().lock()) } else { Self::map(path) }
    }

    #[allow(unsafe_code)]
    fn map(path: &Path) -> Result<Self, Problem> {
        let file = File::open(path).map_err(|error| cannot_read(&error))?;
        let metadata = file.metadata().map_err(|error| cannot_read(&error))?;
        if !metadata.is_file() {
            return Self::read_stream(file);
        }
        if metadata.len() >= SMALL_FILE_BYTES {
            // SAFETY: the mapping is only read, with checked offsets. As for a linker, the file must not be
            // rewritten in place meanwhile.
            let mapped = unsafe { Mmap::map(&file) };
            if let Ok(map) = mapped {
                return Ok(Self::Mapped(map));
            }
        }
        let mut bytes = Vec::new();
        limits::reserve(&mut bytes, metadata.len() + 1)?;
        file.take(metadata.len()).read_to_end(&mut bytes).map_err(|error| cannot_read(&error))?;
        Ok(Self::Read(bytes))
    }

    /// A stream may never end, so it is left after its head if that shows nothing known.
    fn read_stream(mut stream: impl Read) -> Result<Self, Problem> {
        let mut bytes = identify::read_head(&mut stream).map_err(|error| cannot_read(&error))?;
        if identify::by_magic(&bytes).is_none()
            && !identify::is_text(&bytes)
            && signature::find(&bytes).is_none()
        {
            return Ok(Self::Read(bytes));
        }
        while bytes.len() as u64 <= PIECE_BYTES {
            limits::reserve(&mut bytes, STEP_BYTES + 1)?;
            let step = stream.by_ref().take(STEP_BYTES).read_to_end(&mut bytes);
            if step.map_err(|error| cannot_read(&error))? == 0 {
                return Ok(Self::Read(bytes));
            }
        }
        Err(Problem::input(format!("cannot read it: a stream has a limit of {} GiB", PIECE_BYTES >> 30)))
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

pub fn cannot_read(error: &io::Error) -> Problem {
    Problem::input(match error.kind() {
        io::ErrorKind::NotFound => "no such file or folder".into(),
        _ if resources::is_shortage(error) => format!("cannot read it: {error}{}", resources::hint()),
        _ => format!("cannot read it: {error}"),
    })
}
