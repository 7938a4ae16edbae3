//! Source locations from DWARF.

use addr2line::Context;
use addr2line::gimli::{self, Dwarf, EndianSlice, LittleEndian, SectionId};

use super::image::Image;
use crate::codeobject::flow::Address;
use crate::program::Location;

pub struct Lines<'a>(Context<EndianSlice<'a, LittleEndian>>);

impl<'a> Lines<'a> {
    /// `None` if the object has no debug information.
    pub fn of(image: &'a Image<'_>) -> Result<Option<Self>, String> {
        let section = |id: SectionId| image.tables.iter().find(|(name, _)| *name == id.name());
        if image.has_compressed_tables {
            return Err(
                "its debug sections are compressed: `llvm-objcopy --decompress-debug-sections` expands them"
                    .into(),
            );
        }
        if section(SectionId::DebugLine).is_none() {
            return Ok(None);
        }
        let load = |id| {
            Ok::<_, gimli::Error>(EndianSlice::new(section(id).map_or(&[], |(_, bytes)| bytes), LittleEndian))
        };
        let context = Dwarf::load(load).and_then(Context::from_dwarf);
        context
            .map(|context| Some(Self(context)))
            .map_err(|error| format!("its debug information is unreadable: {error}"))
    }

    /// Innermost first: the instruction's own line, then each place where its function was inlined.
    pub fn at(&self, address: Address) -> Vec<Location> {
        let unit = self.0.find_dwarf_and_unit(address.into()).skip_all_loads();
        let directory =
            unit.and_then(|unit| unit.comp_dir).map(|path| path.to_string_lossy()).unwrap_or_default();
        let Ok(mut frames) = self.0.find_frames(address.into()).skip_all_loads() else { return Vec::new() };
        let places = std::iter::from_fn(|| frames.next().ok()?).filter_map(|frame| {
            let place = frame.location?;
            let path = place.file?;
            Some(Location {
                file: path
                    .strip_prefix(&*directory)
                    .and_then(|rest| rest.strip_prefix('/'))
                    .filter(|_| !directory.is_empty())
                    .unwrap_or(path)
                    .into(),
                directory: (*directory).into(),
                line: place.line?,
                column: place.column.unwrap_or(0),
            })
        });
        places.collect()
    }
}
