//! LLVM's OffloadBinary, which OpenMP and HIP's new driver write.

use super::form::OFFLOAD_BINARY_MAGIC;
use super::limits;
use super::piece::{Data, Piece, Wrapper};
use crate::support::le_reader::{LeReader, damaged};
use crate::support::problem::Problem;

const HEADER_BYTES: u64 = 32;
/// Far more than any producer writes. They bound the work that one entry can cause.
const MOST_STRINGS: u64 = 256;
const LONGEST_STRING: usize = 256;

/// The binary at the start of `bytes`.
pub fn binary(bytes: &[u8]) -> Result<Wrapper<'_>, Problem> {
    let damaged = |cause: &str| damaged("offload binary", cause);
    let mut header = LeReader::at(bytes, OFFLOAD_BINARY_MAGIC.len() as u64);
    let mut fields = || Some((header.u32()?, header.u64()?, header.u64()?, header.u64()?));
    let (version, size, entries_at, count) = fields().ok_or_else(|| damaged("its header is incomplete"))?;
    let count = match version {
        // The last field is then the size of the only entry.
        1 => 1,
        2 if count > limits::MEMBERS => return Err(limits::too_many_members()),
        2 => count,
        _ => {
            return Err(Problem::input(format!(
                "the offload binary has version {version}; versions 1 and 2 are supported"
            )));
        }
    };
    if !(HEADER_BYTES..=bytes.len() as u64).contains(&size) {
        return Err(damaged(&format!("it declares {size} bytes, and {} are there", bytes.len())));
    }
    let whole = &bytes[..size as usize];
    let mut entries = LeReader::at(whole, entries_at);
    let mut pieces = Vec::new();
    let mut stored = 0;
    for _ in 0..count {
        let (id, image) =
            entry(whole, &mut entries, version).ok_or_else(|| damaged("an entry lies outside it"))?;
        stored += image.len();
        if !image.is_empty() {
            pieces.extend(Piece::offloaded(&id, Data::Stored(image)));
        }
    }
    if stored > whole.len() { Err(damaged("its entries overlap")) } else { Ok((pieces, size)) }
}

/// An entry's triple and processor, joined as in a bundle's ID, and its image.
fn entry<'a>(whole: &'a [u8], fields: &mut LeReader<'a>, version: u32) -> Option<(String, &'a [u8])> {
    // The kinds are not consulted: valid code objects have been stored as kind 0.
    let _kinds_and_flags = fields.u64()?;
    let strings_at = fields.u64()?;
    let strings = fields.u64()?;
    let image = LeReader::at(whole, fields.u64()?).bytes(fields.u64()?)?;
    let string = |offset| {
        let text = LeReader::at(whole, offset).rest();
        &text[..text.iter().take(LONGEST_STRING).take_while(|&&byte| byte != 0).count()]
    };
    let mut table = LeReader::at(whole, strings_at);
    let mut triple: &[u8] = &[];
    let mut processor: &[u8] = &[];
    for _ in 0..strings.min(MOST_STRINGS) {
        let key = string(table.u64()?);
        let mut value = string(table.u64()?);
        if version > 1 {
            value = LeReader::at(value, 0).bytes(table.u64()?).unwrap_or(value);
        }
        match key {
            b"triple" => triple = value,
            b"arch" => processor = value,
            _ => {}
        }
    }
    Some((String::from_utf8_lossy(&[triple, processor].join(&b'-')).into_owned(), image))
}
