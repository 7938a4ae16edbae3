//! What some bytes are, told by their content.

use std::io::{self, Read};

use goblin::elf::header::{EI_OSABI, ELFMAG, EM_AMDGPU};

use super::{bundle, embedded, kpack, text, unpack};
use crate::ir::text::bitcode;
use crate::support::le_reader::LeReader;
use crate::target::os;

/// Enough to tell text from binary data, and to reach a PE file's signature.
const HEAD_BYTES: usize = 4096;
const ELF_MACHINE_AT: u64 = 18;
const PE_SIGNATURE_OFFSET_AT: u64 = 0x3c;
const TAR_MAGIC_AT: u64 = 257;
/// xz, bzip2 and 7-Zip.
const OTHER_COMPRESSORS: [&[u8]; 3] = [b"\xfd7zXZ\0", b"BZh91AY", b"7z\xbc\xaf"];
const ARCHIVE_MAGIC: &[u8] = b"!<arch>\n";
const ZIP_MAGIC: &[u8] = b"PK\x03\x04";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    CodeObject,
    /// An AMDGPU object, or assembly, for graphics.
    OtherCodeObject,
    Assembly,
    /// Text or bitcode for AMDGPU.
    Ir,
    /// Text or bitcode with another triple, or with no sign of what it is for.
    OtherIr,
    /// The host's bitcode, as from `-flto`, which holds device code as a constant.
    EmbeddingIr,
    Spirv,
    Host,
    /// One or more bundles, compressed bundles or offload binaries.
    Bundles,
    TextBundle,
    Kpack,
    StaticArchive,
    Zip,
    Tar,
    /// The output of gzip or zstd.
    Squeezed,
    /// That of a compressor that is not read.
    OtherCompressed,
    Utf16,
    /// The start of a form that can hold device code, without the rest.
    Stub,
    Empty,
    Unknown,
}

impl Form {
    pub fn of(bytes: &[u8], may_be_unrelated: bool) -> Self {
        match by_magic(bytes) {
            Some(form) => form,
            None if is_text(bytes) => text::identify(bytes, may_be_unrelated),
            None => Self::Unknown,
        }
    }

    pub fn of_triple(triple: &str) -> Self {
        let is_amdgpu = triple.starts_with("amdgcn") || triple.starts_with("amdgpu");
        match triple {
            _ if triple.starts_with("spirv") => Self::Spirv,
            _ if is_amdgpu && !triple.contains("amdpal") && !triple.contains("mesa3d") => Self::Ir,
            _ => Self::OtherIr,
        }
    }
}

pub fn read_head(stream: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::with_capacity(HEAD_BYTES);
    stream.take(HEAD_BYTES as u64).read_to_end(&mut head)?;
    Ok(head)
}

/// Whether anything depends on what follows the head of a stream.
pub fn is_worth_reading(head: &[u8]) -> bool {
    by_magic(head).map_or(is_text(head), |form| !matches!(form, Form::OtherCompressed | Form::Spirv))
}

pub fn is_text(bytes: &[u8]) -> bool {
    memchr::memchr(0, &bytes[..bytes.len().min(HEAD_BYTES)]).is_none()
}

fn by_magic(bytes: &[u8]) -> Option<Form> {
    let starts = |magic: &[u8]| bytes.starts_with(magic);
    let magics = [ELFMAG, bundle::MAGIC, ARCHIVE_MAGIC, ZIP_MAGIC, bitcode::MAGIC];
    Some(match bytes {
        [] => Form::Empty,
        _ if starts(ELFMAG) => elf(bytes),
        _ if bundle::starts(bytes) => Form::Bundles,
        _ if bitcode::starts(bytes) => of_bitcode(bytes),
        _ if starts(kpack::MAGIC) => Form::Kpack,
        _ if starts(ARCHIVE_MAGIC) || starts(b"!<thin>\n") => Form::StaticArchive,
        _ if starts(ZIP_MAGIC) || starts(b"PK\x05\x06") => Form::Zip,
        [0x03, 0x02, 0x23, 0x07, ..] | [0x07, 0x23, 0x02, 0x03, ..] => Form::Spirv,
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Form::Utf16,
        _ if is_windows(bytes) => Form::Host,
        _ if starts(unpack::GZIP_MAGIC) || starts(unpack::ZSTD_MAGIC) => Form::Squeezed,
        _ if OTHER_COMPRESSORS.into_iter().any(starts) => Form::OtherCompressed,
        _ if LeReader::at(bytes, TAR_MAGIC_AT).rest().starts_with(b"ustar") && !is_text(bytes) => Form::Tar,
        _ if bytes.len() > 2 && magics.iter().any(|magic| magic.starts_with(bytes)) => Form::Stub,
        _ => return None,
    })
}

fn of_bitcode(bytes: &[u8]) -> Form {
    match bitcode::triple(bytes).map_or(Form::Stub, |triple| Form::of_triple(&triple)) {
        Form::OtherIr if embedded::is_in(bytes) => {
            if bitcode::is_whole(bytes) {
                Form::EmbeddingIr
            } else {
                Form::Stub
            }
        }
        form => form,
    }
}

fn elf(bytes: &[u8]) -> Form {
    match (LeReader::at(bytes, ELF_MACHINE_AT).u16(), bytes.get(EI_OSABI)) {
        (None, _) => Form::Stub,
        (Some(EM_AMDGPU), Some(&(os::NONE | os::PAL | os::MESA))) => Form::OtherCodeObject,
        // Either mark will do, so that damage to the other is reported as damage.
        (Some(EM_AMDGPU), _) => Form::CodeObject,
        (Some(machine), Some(&os::HSA)) if machine != goblin::elf::header::EM_TI_C6000 => Form::CodeObject,
        _ => Form::Host,
    }
}

fn is_windows(bytes: &[u8]) -> bool {
    if bytes.starts_with(b"MZ") {
        let signature_at = LeReader::at(bytes, PE_SIGNATURE_OFFSET_AT).u32();
        return signature_at.is_some_and(|at| LeReader::at(bytes, at.into()).rest().starts_with(b"PE\0\0"));
    }
    // A COFF object has a magic of only two bytes, so its lack of an optional header is checked too.
    let is_object = matches!(bytes, [0x64, 0x86 | 0xaa, ..]) && LeReader::at(bytes, 16).u16() == Some(0);
    is_object || matches!(object::FileKind::parse(bytes), Ok(object::FileKind::CoffBig))
}
