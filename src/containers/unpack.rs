//! Reads compressed files and the members of zip files, as far as they can hold device code.

use std::io::{self, Cursor, Read};

use zip::ZipArchive;

use super::form::{Compressor, Form};
use super::limits::{self, Allowance};
use super::{identify, names, signature};
use crate::support::le_reader::damaged;
use crate::support::problem::Problem;
use crate::support::resources;

/// The largest window that `zstd --long` can use.
const MOST_WINDOW_BITS: u32 = 31;
/// A size is held to the limits a step at a time, as nothing trustworthy tells it beforehand.
const STEP_BYTES: u64 = 1 << 20;

#[derive(Clone)]
pub enum Packed<'a> {
    File(Compressor, &'a [u8]),
    ZipMember { archive: ZipArchive<Cursor<&'a [u8]>>, index: usize, size: u64 },
}

impl Packed<'_> {
    /// What it holds; only the first bytes, if it turns out to be of no interest. `name` is that of its contents.
    pub fn expand(&self, name: &str, allowance: &Allowance) -> Result<Vec<u8>, Problem> {
        let unless_unrelated = self.with_decoder(|decoder| {
            let head = identify::read_head(decoder).map_err(|error| self.failure(&error))?;
            match identify::by_magic(&head) {
                Some(Form::Unsupported(_) | Form::Spirv) => Ok(Some(head)),
                None if names::is_data(name) => Ok(Some(head)),
                // Such data can be far too large to hold, so it is searched as it passes.
                None if !identify::is_text(&head) => match self.has_signature(&head, decoder, allowance)? {
                    true => Ok(None),
                    false => Ok(Some(head)),
                },
                _ => self.read_rest(head, decoder, allowance).map(Some),
            }
        })?;
        match unless_unrelated {
            Some(bytes) => Ok(bytes),
            None => self.with_decoder(|decoder| self.read_rest(Vec::new(), decoder, allowance)),
        }
    }

    /// Where a member of a zip file leads that is a symbolic link.
    pub fn read_link(&self) -> Result<String, Problem> {
        let target =
            self.with_decoder(|decoder| identify::read_head(decoder).map_err(|error| self.failure(&error)))?;
        Ok(String::from_utf8_lossy(&target).into_owned())
    }

    /// Roughly how much work it is.
    pub fn size(&self) -> u64 {
        match self {
            Self::File(_, stream) => stream.len() as u64,
            Self::ZipMember { size, .. } => *size,
        }
    }

    fn with_decoder<T>(&self, read: impl FnOnce(&mut dyn Read) -> Result<T, Problem>) -> Result<T, Problem> {
        match *self {
            Self::File(Compressor::Gzip, stream) => read(&mut flate2::bufread::MultiGzDecoder::new(stream)),
            Self::File(Compressor::Bzip2, stream) => read(&mut bzip2::bufread::MultiBzDecoder::new(stream)),
            Self::File(Compressor::Xz, stream) => read(&mut lzma_rust2::XzReader::new(stream, true)),
            Self::File(Compressor::Zstd, stream) => {
                let mut decoder = zstd::Decoder::with_buffer(stream).map_err(|error| self.failure(&error))?;
                decoder.window_log_max(MOST_WINDOW_BITS).map_err(|error| self.failure(&error))?;
                read(&mut decoder)
            }
            Self::ZipMember { ref archive, index, .. } => match archive.clone().by_index(index) {
                Ok(mut member) => read(&mut member),
                Err(cause) => Err(Problem::input(format!("cannot unzip it: {cause}"))),
            },
        }
    }

    fn read_rest(
        &self,
        mut bytes: Vec<u8>,
        decoder: &mut dyn Read,
        allowance: &Allowance,
    ) -> Result<Vec<u8>, Problem> {
        if let Self::ZipMember { size, .. } = *self {
            let mut whole = allowance.buffer(size)?;
            let mut member = bytes.as_slice().chain(decoder).take(size + 1);
            if member.read_to_end(&mut whole).map_err(|error| self.failure(&error))? as u64 != size {
                return Err(damaged("zip member", "its size is not the one declared"));
            }
            return Ok(whole);
        }
        loop {
            limits::reserve(&mut bytes, STEP_BYTES + 1)?;
            match decoder.take(STEP_BYTES).read_to_end(&mut bytes).map_err(|error| self.failure(&error))? {
                0 => return Ok(bytes),
                more => allowance.count(more as u64, bytes.len() as u64)?,
            }
        }
    }

    fn has_signature(
        &self,
        head: &[u8],
        decoder: &mut dyn Read,
        allowance: &Allowance,
    ) -> Result<bool, Problem> {
        let mut window = head.to_vec();
        while signature::find(&window).is_none() {
            window.drain(..window.len().saturating_sub(signature::LENGTH));
            let mut step = decoder.take(signature::STEP_BYTES as u64);
            match step.read_to_end(&mut window).map_err(|error| self.failure(&error))? {
                0 => return Ok(false),
                more => allowance.count(more as u64, 0)?,
            }
        }
        Ok(true)
    }

    fn failure(&self, error: &io::Error) -> Problem {
        match self {
            _ if resources::is_shortage(error) => {
                Problem::input(format!("there is no memory to decompress it{}", resources::hint()))
            }
            Self::File(..) => damaged("compressed file", error),
            Self::ZipMember { .. } => damaged("zip member", error),
        }
    }
}
