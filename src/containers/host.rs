//! Device code in the sections of a host's executable, library or object: ELF, PE or COFF.

use object::read::coff::CoffHeader;
use object::{Object, ObjectSection};

use super::bundle;
use super::kpack::{self, Surroundings};
use super::piece::{Data, Piece};
use crate::support::le_reader::{self, LeReader};

/// HIP starts each bundle on a page of this size.
const BUNDLE_ALIGNMENT: usize = 4096;

pub fn pieces<'a>(bytes: &'a [u8], surroundings: &Surroundings<'_>) -> Result<Vec<Piece<'a>>, String> {
    let damaged = |cause| le_reader::damaged("host file", cause);
    let file = object::File::parse(bytes).map_err(damaged)?;
    if let Some(end) = declared_end(&file, bytes).filter(|&end| end > bytes.len() as u64) {
        let cause = format!("it has {} bytes, but its headers describe {end}", bytes.len());
        return Err(le_reader::damaged("host file", cause));
    }
    if file.sections().next().is_none() {
        return without_sections(&file, bytes);
    }
    let mut pieces = Vec::new();
    let mut holders = Vec::new();
    for section in file.sections() {
        let (name, data) = (section.name_bytes().map_err(damaged)?, section.data().map_err(damaged)?);
        // A linked PE file keeps eight characters of a name.
        match name {
            b".rocm_kpack_ref" | b".kpackrf" if !data.is_empty() => {
                return kpack::referenced(data, surroundings);
            }
            b".hip_fatbin" | b".hip_fat" | b".llvm.of" => holders.push(data),
            _ if name.starts_with(b".llvm.offloading") => holders.push(data),
            // An object built with -fgpu-rdc has a section for each target.
            _ if name.starts_with(bundle::MAGIC) && data.len() > 1 => {
                let id = String::from_utf8_lossy(&name[bundle::MAGIC.len()..]);
                pieces.extend(Piece::offloaded(&id, Data::Stored(data)));
            }
            _ => {}
        }
    }
    let sizes = holders.iter().map(|data| data.len() as u64).chain(pieces.iter().map(Piece::size));
    if sizes.sum::<u64>() > bytes.len() as u64 {
        return Err(le_reader::damaged("host file", "its sections overlap"));
    }
    pieces.extend(holders.into_iter().flat_map(bundle::run));
    Ok(pieces)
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
    let (start, count) = (header.pointer_to_symbol_table(), header.number_of_symbols());
    (start != 0).then(|| u64::from(start) + u64::from(count) * size_of::<Header::SymbolBytes>() as u64)
}

fn without_sections<'a>(file: &object::File<'a>, bytes: &'a [u8]) -> Result<Vec<Piece<'a>>, String> {
    for segment in file.segments() {
        object::ObjectSegment::data(&segment).map_err(|cause| le_reader::damaged("host file", cause))?;
    }
    let mut pages = (0..bytes.len()).step_by(BUNDLE_ALIGNMENT).map(|offset| &bytes[offset..]);
    Ok(pages.find(|rest| bundle::starts(rest)).map(|rest| bundle::leading_run(rest).0).unwrap_or_default())
}
