//! Device code in the sections of a host's executable, library or object: ELF, PE or COFF.

use object::{Object, ObjectSection};

use super::bundle;
use super::fields::damaged;
use super::kpack::{self, Surroundings};
use super::piece::{Data, Piece};

/// HIP starts each bundle on a page of this size.
const BUNDLE_ALIGNMENT: usize = 4096;

pub fn pieces<'a>(bytes: &'a [u8], surroundings: &Surroundings<'_>) -> Result<Vec<Piece<'a>>, String> {
    let damaged = |cause| damaged("host file", cause);
    let file = object::File::parse(bytes).map_err(damaged)?;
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
    if holders.iter().map(|data| data.len()).sum::<usize>() > bytes.len() {
        return Err(super::fields::damaged("host file", "its sections overlap"));
    }
    pieces.extend(holders.into_iter().flat_map(bundle::run));
    Ok(pieces)
}

fn without_sections<'a>(file: &object::File<'a>, bytes: &'a [u8]) -> Result<Vec<Piece<'a>>, String> {
    for segment in file.segments() {
        object::ObjectSegment::data(&segment).map_err(|cause| damaged("host file", cause))?;
    }
    let mut pages = (0..bytes.len()).step_by(BUNDLE_ALIGNMENT).map(|offset| &bytes[offset..]);
    Ok(pages.find(|rest| bundle::starts(rest)).map(|rest| bundle::leading_run(rest).0).unwrap_or_default())
}
