//! Source locations from DWARF.

use addr2line::Context;
use addr2line::gimli::{self, Dwarf, EndianSlice, LittleEndian, SectionId, UnitRef};

use super::image::Image;
use crate::codeobject::flow::Address;
use crate::program::Location;
use crate::support::problem::Problem;

pub type Bytes<'a> = EndianSlice<'a, LittleEndian>;

pub struct Lines<'a>(Context<Bytes<'a>>);

impl<'a> Lines<'a> {
    /// `None` if the object has no debug information.
    pub fn of(image: &'a Image<'_>) -> Result<Option<Self>, Problem> {
        let section = |id: SectionId| image.tables.iter().find(|(name, _)| *name == id.name());
        if image.has_unreadable_tables {
            return Err(Problem::input("its compressed debug sections are damaged"));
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
            .map_err(|error| Problem::input(format!("its debug information is unreadable: {error}")))
    }

    pub fn unit(&self, address: Address) -> Option<UnitRef<'_, Bytes<'a>>> {
        self.0.find_dwarf_and_unit(address.into()).skip_all_loads()
    }

    /// Innermost first: the instruction's own line, then each place where its function was inlined.
    pub fn at(&self, address: Address) -> Vec<Location> {
        let Ok(mut frames) = self.0.find_frames(address.into()).skip_all_loads() else { return Vec::new() };
        let places = std::iter::from_fn(|| frames.next().ok()?);
        places.filter_map(|frame| self.location(address, frame.location?)).collect()
    }

    /// What the line table says. `None` for line 0.
    pub fn innermost(&self, address: Address) -> Option<Location> {
        self.location(address, self.0.find_location(address.into()).ok()??)
    }

    fn location(&self, address: Address, place: addr2line::Location<'_>) -> Option<Location> {
        let file = source_file(self.unit(address)?, place.file?);
        Some(Location { line: place.line?, column: place.column.unwrap_or(0), ..file })
    }
}

/// With the path as the compiler was given it, and no line yet.
pub fn source_file(unit: UnitRef<'_, Bytes<'_>>, path: &str) -> Location {
    let directory = unit.comp_dir.map(|path| path.to_string_lossy()).unwrap_or_default();
    let within = path.strip_prefix(&*directory).and_then(|rest| rest.strip_prefix('/'));
    let file = within.filter(|_| !directory.is_empty()).unwrap_or(path);
    Location { file: file.into(), directory: (*directory).into(), line: 0, column: 0 }
}
