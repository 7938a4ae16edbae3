//! Tells the form of some bytes by their content.

use std::io::{self, Read};

use goblin::elf::header::{EI_OSABI, ELFMAG, EM_AMDGPU};

use super::form::{
    self, BUNDLE_MAGIC, Compressor, Form, KPACK_MAGIC, SQLITE_MAGIC, TAR_BLOCK_BYTES, ZSTD_MAGIC,
};
use super::{signature, text};
use crate::ir::text::bitcode;
use crate::support::le_reader::LeReader;
use crate::target::os;

/// Enough to tell text from binary data, and to reach a PE file's signature.
const HEAD_BYTES: usize = 4096;
const ELF_MACHINE_AT: u64 = 18;
const PE_SIGNATURE_OFFSET_AT: u64 = 0x3c;
const TAR_MAGIC_AT: u64 = 257;
const ARCHIVE_MAGIC: &[u8] = b"!<arch>\n";
const ZIP_MAGIC: &[u8] = b"PK\x03\x04";

/// The forms that their first bytes are enough to tell.
const BY_MAGIC: [(&[u8], Form); 28] = [
    (KPACK_MAGIC, Form::Kpack),
    (ARCHIVE_MAGIC, Form::StaticArchive),
    (b"!<thin>\n", Form::StaticArchive),
    (ZIP_MAGIC, Form::Zip),
    (b"PK\x05\x06", Form::Zip),
    (b"\x03\x02\x23\x07", Form::Spirv),
    (b"\x07\x23\x02\x03", Form::Spirv),
    (b"\xff\xfe", Form::Utf16),
    (b"\xfe\xff", Form::Utf16),
    (b"\x1f\x8b\x08", Form::Compressed(Compressor::Gzip)),
    (ZSTD_MAGIC, Form::Compressed(Compressor::Zstd)),
    (b"\xfd7zXZ\0", Form::Compressed(Compressor::Xz)),
    (SQLITE_MAGIC, Form::Sqlite),
    (b"\x37\x7f\x06\x82", Form::SqliteLog),
    (b"\x37\x7f\x06\x83", Form::SqliteLog),
    (b"version https://git-lfs.github.com/spec/", Form::GitPointer),
    (b"/annex/objects/", Form::GitPointer),
    (b"7z\xbc\xaf", Form::Unsupported("7-Zip")),
    (b"Rar!\x1a\x07", Form::Unsupported("RAR")),
    (b"\xed\xab\xee\xdb", Form::Unsupported("RPM")),
    (b"MSCF\0\0\0\0", Form::Unsupported("Cabinet")),
    (b"hsqs", Form::Unsupported("SquashFS")),
    (b"\x04\x22\x4d\x18", Form::Unsupported("LZ4")),
    (b"\x02\x21\x4c\x18", Form::Unsupported("LZ4")),
    (b"LZIP\x01", Form::Unsupported("lzip")),
    (b"\x89LZO\0", Form::Unsupported("lzop")),
    (b"\x5d\0\0\x80\0", Form::Unsupported("LZMA")),
    (b"\x1f\x9d\x90", Form::Unsupported("compress")),
];

/// `may_be_unrelated` asks for more evidence that text is code.
pub fn form_of(bytes: &[u8], may_be_unrelated: bool) -> Form {
    match by_magic(bytes) {
        Some(form) => form,
        None if is_text(bytes) => text::identify(bytes, may_be_unrelated),
        None => Form::Unknown,
    }
}

pub fn read_head(stream: &mut dyn Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::with_capacity(HEAD_BYTES);
    stream.take(HEAD_BYTES as u64).read_to_end(&mut head)?;
    Ok(head)
}

pub fn is_text(bytes: &[u8]) -> bool {
    memchr::memchr(0, &bytes[..bytes.len().min(HEAD_BYTES)]).is_none()
}

/// Whether it is text at both ends, and so not worth searching for binary code.
pub fn is_all_text(bytes: &[u8]) -> bool {
    is_text(bytes) && is_text(&bytes[bytes.len().saturating_sub(HEAD_BYTES)..])
}

/// The form of binary data, which its head is enough to tell.
pub fn by_magic(bytes: &[u8]) -> Option<Form> {
    let listed = BY_MAGIC.iter().find(|(magic, _)| bytes.starts_with(magic));
    let long_magics = [ELFMAG, BUNDLE_MAGIC, ARCHIVE_MAGIC, ZIP_MAGIC, bitcode::MAGIC];
    Some(match (bytes, listed) {
        ([], _) => Form::Empty,
        _ if bytes.starts_with(ELFMAG) => elf(bytes),
        // A tar file begins with a member's name, which can be anything.
        _ if is_tar(bytes) => Form::Tar,
        _ if form::starts_bundle(bytes) => Form::Bundles,
        _ if bitcode::starts(bytes) => of_bitcode(bytes),
        (_, Some(&(_, form))) => form,
        // A frame that decoders skip, which pzstd puts first.
        ([0x50..=0x5f, 0x2a, 0x4d, 0x18, ..], _) => Form::Compressed(Compressor::Zstd),
        ([b'B', b'Z', b'h', b'1'..=b'9', b'1', b'A', b'Y', ..], _) => Form::Compressed(Compressor::Bzip2),
        ([0x5d, 0, 0, 0, 1 | 2 | 4, 0xff, 0xff, ..], _) => Form::Unsupported("LZMA"),
        _ if is_windows(bytes) => Form::Host,
        _ if is_zip_application(bytes) => Form::Zip,
        _ if bytes.len() > 2 && long_magics.iter().any(|magic| magic.starts_with(bytes)) => Form::Truncated,
        _ => return None,
    })
}

/// The oldest format has no magic, so its header is told by its checksum.
fn is_tar(bytes: &[u8]) -> bool {
    let Some(block) = bytes.get(..TAR_BLOCK_BYTES).filter(|block| block.contains(&0)) else { return false };
    if LeReader::at(block, TAR_MAGIC_AT).rest().starts_with(b"ustar") {
        return true;
    }
    let mut header = tar::Header::from_byte_slice(block).clone();
    let Ok(stated) = header.cksum() else { return false };
    header.set_cksum();
    header.cksum().is_ok_and(|computed| computed == stated)
}

/// Python's `zipapp` and PEX put a `#!` line before a zip file.
fn is_zip_application(bytes: &[u8]) -> bool {
    bytes.starts_with(b"#!")
        && memchr::memchr(b'\n', bytes).is_some_and(|end| bytes[end + 1..].starts_with(ZIP_MAGIC))
}

fn of_bitcode(bytes: &[u8]) -> Form {
    let form = bitcode::triple(bytes).map_or(Form::Truncated, |triple| Form::of_triple(&triple));
    if form != Form::OtherIr || !(signature::is_registered_in(bytes) || signature::is_constant_in(bytes)) {
        form
    } else if bitcode::is_whole(bytes) {
        Form::HostBitcode
    } else {
        Form::Truncated
    }
}

fn elf(bytes: &[u8]) -> Form {
    match (LeReader::at(bytes, ELF_MACHINE_AT).u16(), bytes.get(EI_OSABI)) {
        (None, _) => Form::Truncated,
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
