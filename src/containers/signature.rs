//! Recognises device code at any offset of other data, by more than its magic, which compilers and loaders hold too.

use std::sync::LazyLock;

use memchr::memmem::{self, Finder};

use super::form::{COMPRESSED_BUNDLE_MAGIC, ZSTD_MAGIC};
use crate::support::le_reader::LeReader;

/// How a code object begins: 64 bits, little-endian, version 1, for HSA.
const CODE_OBJECT: &[u8] = b"\x7fELF\x02\x01\x01\x40";
/// How much must follow an offset to tell whether device code starts there.
pub const LENGTH: usize = 64;
/// So much is searched for one signature and then for the other, while it is still in the processor's cache.
pub const STEP_BYTES: usize = 128 << 10;
/// What the host's symbol table names if it holds device code: HIP's registration, or the new driver's variable.
const HOST_SYMBOLS: [&[u8]; 2] = [b"__hipRegisterFatBinary", b"llvm.embedded.object"];

/// The offset of the first code object or compressed bundle. A plain bundle shows by its code objects.
pub fn find(bytes: &[u8]) -> Option<usize> {
    static FINDERS: LazyLock<[Finder<'_>; 2]> =
        LazyLock::new(|| [CODE_OBJECT, COMPRESSED_BUNDLE_MAGIC].map(Finder::new));
    (0..bytes.len()).step_by(STEP_BYTES).find_map(|start| {
        let step = &bytes[start..bytes.len().min(start + STEP_BYTES + LENGTH)];
        let is_device_code = |&at: &usize| is_code_object(&step[at..]) || is_compressed_bundle(&step[at..]);
        let first = FINDERS.iter().filter_map(|finder| finder.find_iter(step).find(is_device_code)).min()?;
        Some(start + first)
    })
}

fn is_code_object(bytes: &[u8]) -> bool {
    const MACHINE_AT: u64 = 18;
    const PROGRAM_HEADERS_AT: u64 = 56;
    const SECTION_HEADERS_AT: u64 = 60;
    let field = |offset| LeReader::at(bytes, offset).u16().unwrap_or(0);
    bytes.len() >= LENGTH
        && bytes.starts_with(CODE_OBJECT)
        && field(MACHINE_AT) == goblin::elf::header::EM_AMDGPU
        && (field(PROGRAM_HEADERS_AT) > 0 || field(SECTION_HEADERS_AT) > 0)
}

fn is_compressed_bundle(bytes: &[u8]) -> bool {
    let Some(&[version @ 1..=3, 0, method, 0, ..]) = bytes.strip_prefix(COMPRESSED_BUNDLE_MAGIC) else {
        return false;
    };
    let header_bytes = [20, 24, 32][usize::from(version) - 1];
    let stream = LeReader::at(bytes, header_bytes).rest();
    bytes.len() >= LENGTH
        && match method {
            0 => stream.starts_with(b"\x78"),
            1 => stream.starts_with(ZSTD_MAGIC),
            _ => false,
        }
}

/// Whether the host's bitcode registers device code.
pub fn is_registered_in(bitcode: &[u8]) -> bool {
    HOST_SYMBOLS.iter().any(|symbol| memmem::find(bitcode, symbol).is_some())
}

/// Whether bitcode may hold a code object as a constant array, which can start at any bit.
pub fn is_constant_in(bitcode: &[u8]) -> bool {
    (0..u8::BITS).any(|bit| memmem::find(bitcode, &shifted(CODE_OBJECT, bit)).is_some())
}

/// The bytes that are read when one starts so many bits in.
pub fn shifted(bytes: &[u8], bit: u32) -> Vec<u8> {
    bytes.windows(2).map(|two| (u16::from_le_bytes([two[0], two[1]]) >> bit) as u8).collect()
}
