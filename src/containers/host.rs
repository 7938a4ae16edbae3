//! Device code in the sections of a host's executable, library or object: ELF, PE or COFF.

use std::ops::Range;

use object::read::coff::CoffHeader;
use object::{Object, ObjectSection, SectionKind};

use super::file::Contents;
use super::form::{BUNDLE_MAGIC, starts_bundle};
use super::kpack::{self, Surroundings};
use super::piece::{Data, Piece};
use super::{bundle, embedded};
use crate::support::le_reader::{self, LeReader};
use crate::support::problem::Problem;

/// HIP starts each bundle on a page of this size.
const BUNDLE_ALIGNMENT: usize = 4096;
/// Up to this size, the host's instructions are searched too: a bare `.incbin` puts a file among them.
const SMALL_FILE_BYTES: usize = 256 << 10;
/// How the sections begin that can be large, and that a program never keeps its own data in.
const NOT_DATA: [&[u8]; 7] =
    [b".debug", b".zdebug", b".eh_frame", b".gcc_except_table", b".nv_fat", b".llvm.lto", b".gnu.lto"];

/// `contents` is the file on disk that `bytes` come from.
pub fn pieces<'a>(
    bytes: &'a [u8],
    surroundings: &Surroundings<'_>,
    contents: &Contents,
) -> Result<Vec<Piece<'a>>, Problem> {
    let damaged = |cause| le_reader::damaged("host file", cause);
    let file = object::File::parse(bytes).map_err(damaged)?;
    if let Some(end) = declared_end(&file, bytes).filter(|&end| end > bytes.len() as u64) {
        let cause = format!("it has {} bytes, but its headers describe {end}", bytes.len());
        return Err(le_reader::damaged("host file", cause));
    }
    if file.sections().next().is_none() {
        return without_sections(&file, bytes, contents);
    }
    let mut pieces = Vec::new();
    let mut holders = Vec::new();
    let mut unsearched = Vec::new();
    for section in file.sections() {
        let name = section.name_bytes().map_err(damaged)?;
        let data = section.data().map_err(damaged)?;
        // A linked PE file keeps eight characters of a name.
        match name {
            b".rocm_kpack_ref" | b".kpackrf" if !data.is_empty() => {
                return kpack::referenced(data, surroundings);
            }
            b".hip_fatbin" | b".hip_fat" | b".llvm.of" => holders.push(data),
            _ if name.starts_with(b".llvm.offloading") => holders.push(data),
            // An object built with -fgpu-rdc has a section for each target.
            _ if name.starts_with(BUNDLE_MAGIC) && data.len() > 1 => {
                let id = String::from_utf8_lossy(&name[BUNDLE_MAGIC.len()..]);
                pieces.extend(Piece::offloaded(&id, Data::Stored(data)));
            }
            _ if may_hold_data(name, section.kind(), bytes.len()) => continue,
            _ => {}
        }
        unsearched.extend(section.file_range().map(|(start, size)| start..start.saturating_add(size)));
    }
    let sizes = holders.iter().map(|data| data.len() as u64).chain(pieces.iter().map(Piece::size));
    if sizes.sum::<u64>() > bytes.len() as u64 {
        return Err(le_reader::damaged("host file", "its sections overlap"));
    }
    pieces.extend(holders.into_iter().flat_map(bundle::run));
    pieces.extend(outside(bytes, unsearched).into_iter().flat_map(|data| embedded::pieces(data, contents)));
    Ok(pieces)
}

fn may_hold_data(name: &[u8], kind: SectionKind, file_bytes: usize) -> bool {
    match kind {
        SectionKind::Text => file_bytes <= SMALL_FILE_BYTES,
        SectionKind::Metadata => false,
        _ => !NOT_DATA.iter().any(|start| name.starts_with(start)),
    }
}

/// The parts of `bytes` that none of the ranges covers. That includes whatever was appended to the file.
fn outside(bytes: &[u8], mut ranges: Vec<Range<u64>>) -> Vec<&[u8]> {
    ranges.retain(|range| !range.is_empty());
    ranges.sort_by_key(|range| range.start);
    let mut parts = Vec::new();
    let mut position = 0;
    for range in ranges {
        parts.extend(LeReader::at(bytes, position).bytes(range.start.saturating_sub(position)));
        position = position.max(range.end);
    }
    parts.push(LeReader::at(bytes, position).rest());
    parts
}

/// Where a Windows file should end. An ELF file ends with its section headers, so a cut shows by itself.
fn declared_end(file: &object::File<'_>, bytes: &[u8]) -> Option<u64> {
    let strings_at = match file {
        object::File::Pe64(image) => return Some(image.section_table().max_section_file_offset()),
        object::File::Coff(object) => symbols_end(object.coff_header())?,
        object::File::CoffBig(object) => symbols_end(object.coff_header())?,
        _ => return None,
    };
    Some(strings_at + u64::from(LeReader::at(bytes, strings_at).u32()?))
}

fn symbols_end<Header: CoffHeader>(header: &Header) -> Option<u64> {
    let start = u64::from(header.pointer_to_symbol_table());
    let size = u64::from(header.number_of_symbols()) * size_of::<Header::SymbolBytes>() as u64;
    if start == 0 { None } else { Some(start + size) }
}

fn without_sections<'a>(
    file: &object::File<'a>,
    bytes: &'a [u8],
    contents: &Contents,
) -> Result<Vec<Piece<'a>>, Problem> {
    for segment in file.segments() {
        object::ObjectSegment::data(&segment).map_err(|cause| le_reader::damaged("host file", cause))?;
    }
    let mut pages = (0..bytes.len()).step_by(BUNDLE_ALIGNMENT).map(|offset| &bytes[offset..]);
    let from_bundles = pages.find(|rest| starts_bundle(rest)).unwrap_or_default();
    let (mut pieces, after) = bundle::leading_run(from_bundles);
    let before = &bytes[..bytes.len() - from_bundles.len()];
    pieces.extend([before, after].into_iter().flat_map(|data| embedded::pieces(data, contents)));
    Ok(pieces)
}
