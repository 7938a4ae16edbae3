//! Device code in the host's bitcode, as from `-flto`, where it is a constant array of bytes.

use memchr::memmem;

use super::file::Contents;
use super::form::{BUNDLE_MAGIC, COMPRESSED_BUNDLE_MAGIC, OFFLOAD_BINARY_MAGIC};
use super::piece::Piece;
use super::{bundle, embedded, signature};
use crate::codeobject;
use crate::support::le_reader::LeReader;

/// Above any version of a wrapper. A short magic can occur by chance, but hardly with a small number after it.
const LATEST_VERSION: u16 = 15;

/// The bytes of each code object or run of wrappers. Bitcode keeps such an array in order, but starts it at any bit.
pub fn constants(bitcode: &[u8]) -> Vec<Vec<u8>> {
    let mut found = Vec::new();
    for bit in 0..u8::BITS {
        let shifted = signature::shifted(bitcode, bit);
        let mut rest = &shifted[..];
        while let Some(start) = [first_wrapper(rest), signature::find(rest)].into_iter().flatten().min() {
            rest = &rest[start..];
            let length = if codeobject::is_elf(rest) {
                codeobject::length(rest).unwrap_or(rest.len())
            } else {
                rest.len() - bundle::leading_run(rest).1.len()
            };
            found.push(rest[..length].to_vec());
            rest = &rest[length..];
        }
    }
    found
}

/// What one of the [`constants`] holds.
pub fn pieces<'a>(constant: &'a [u8], file: &Contents) -> Vec<Piece<'a>> {
    if codeobject::is_elf(constant) { embedded::pieces(constant, file) } else { bundle::run(constant) }
}

fn first_wrapper(bytes: &[u8]) -> Option<usize> {
    let has_version = |at: usize| {
        let version = LeReader::at(bytes, at as u64 + 4).u16();
        version.is_some_and(|version| (1..=LATEST_VERSION).contains(&version))
    };
    let versioned = [COMPRESSED_BUNDLE_MAGIC, OFFLOAD_BINARY_MAGIC]
        .map(|magic| memmem::find_iter(bytes, magic).find(|&at| has_version(at)));
    versioned.into_iter().chain([memmem::find(bytes, BUNDLE_MAGIC)]).flatten().min()
}
