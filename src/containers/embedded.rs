//! Device code in the host's bitcode, as from `-flto`, where it is a constant array of bytes.

use memchr::memmem;

use super::{bundle, offload};
use crate::support::le_reader::LeReader;

/// What the host's symbol table names if it holds device code: HIP's registration, or the new driver's variable.
const MARKS: [&[u8]; 2] = [b"__hipRegisterFatBinary", b"llvm.embedded.object"];
/// Above any version of a wrapper. A short magic can occur by chance, but hardly with a small number after it.
const LATEST_VERSION: u16 = 15;

pub fn is_in(bitcode: &[u8]) -> bool {
    MARKS.iter().any(|mark| memmem::find(bitcode, mark).is_some())
}

/// The bytes of each run of wrappers. Bitcode keeps such an array in order, but starts it at any bit.
pub fn wrappers(bitcode: &[u8]) -> Vec<Vec<u8>> {
    let mut found = Vec::new();
    for bit in 0..u8::BITS {
        let shifted: Vec<u8> =
            bitcode.windows(2).map(|two| (u16::from_le_bytes([two[0], two[1]]) >> bit) as u8).collect();
        let is_wrapper = |magic: &[u8], at: usize| {
            let version = LeReader::at(&shifted, (at + magic.len()) as u64).u16();
            magic == bundle::MAGIC || version.is_some_and(|version| (1..=LATEST_VERSION).contains(&version))
        };
        let mut starts = Vec::new();
        for magic in [bundle::MAGIC, bundle::COMPRESSED_MAGIC, offload::MAGIC] {
            starts.extend(memmem::find_iter(&shifted, magic).filter(|&at| is_wrapper(magic, at)));
        }
        starts.sort_unstable();
        let mut end = 0;
        for start in starts {
            if start >= end {
                end = shifted.len() - bundle::leading_run(&shifted[start..]).1.len();
                found.push(shifted[start..end].to_vec());
            }
        }
    }
    found
}
