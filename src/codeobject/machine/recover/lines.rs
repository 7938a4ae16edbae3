//! Source locations from DWARF.

use std::cell::RefCell;
use std::ops::Range;
use std::path::Path;

use addr2line::Context;
use addr2line::gimli::{
    self, Dwarf, EndianSlice, FileEntry, LittleEndian, SectionId, UnitOffset, UnitRef, UnitSectionOffset,
};
use rustc_hash::FxHashMap;

use super::image::Image;
use crate::codeobject::inspect::LineTable;
use crate::codeobject::instruction::Address;
use crate::names::{is_users_call_operator, users_function};
use crate::program::Location;
use crate::support::number::hexadecimal;
use crate::support::problem::Problem;

pub type Bytes<'a> = EndianSlice<'a, LittleEndian>;

pub struct Lines<'a> {
    context: Context<Bytes<'a>>,
    /// Each file that was met, as a location with no line, by its full path.
    files: RefCell<FxHashMap<String, Location>>,
    /// For each unit that was met, the entry of each of its functions.
    subprograms: RefCell<FxHashMap<UnitSectionOffset, FxHashMap<u64, UnitOffset>>>,
}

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
            .map(|context| Some(Self { context, files: RefCell::default(), subprograms: RefCell::default() }))
            .map_err(|error| Problem::input(format!("its debug information is unreadable: {error}")))
    }

    /// The entry of the debug information for the function that starts at `address`.
    pub fn subprogram(&self, address: Address) -> Option<(UnitRef<'_, Bytes<'a>>, UnitOffset)> {
        let unit = self.unit(address)?;
        let mut by_unit = self.subprograms.borrow_mut();
        let by_start =
            by_unit.entry(unit.header.offset()).or_insert_with(|| subprograms(unit).unwrap_or_default());
        Some((unit, *by_start.get(&address.into())?))
    }

    fn unit(&self, address: Address) -> Option<UnitRef<'_, Bytes<'a>>> {
        self.context.find_dwarf_and_unit(address.into()).skip_all_loads()
    }

    /// Innermost first: the instruction's own line, then each place where its function was inlined.
    pub fn at(&self, address: Address) -> Vec<Location> {
        let Ok(mut frames) = self.context.find_frames(address.into()).skip_all_loads() else {
            return Vec::new();
        };
        let places = std::iter::from_fn(|| frames.next().ok()?);
        places.filter_map(|frame| self.location(address, frame.location?)).collect()
    }

    /// Where the function at `entry` is. For a framework's launcher, where the user's lambda or functor is.
    pub fn of_function(&self, entry: Address, name: &str) -> Option<Location> {
        let users_line = users_function(name).and_then(|_| self.users_line(entry));
        users_line.or_else(|| self.at(entry).pop())
    }

    fn users_line(&self, entry: Address) -> Option<Location> {
        /// The user's code begins after a short prologue.
        const MOST_ROWS: usize = 4096;
        let (unit, offset) = self.subprogram(entry)?;
        let extent = unit.die_ranges(&unit.entry(offset).ok()?).ok()?.next().ok()??;
        let rows = self.context.find_location_range(extent.begin, extent.end).ok()?;
        rows.take(MOST_ROWS).find_map(|(address, ..)| self.users_call_operator(address as Address))
    }

    /// The outermost lambda or functor of the user's that this instruction was inlined from.
    fn users_call_operator(&self, address: Address) -> Option<Location> {
        let mut frames = self.context.find_frames(address.into()).skip_all_loads().ok()?;
        let users = std::iter::from_fn(|| frames.next().ok()?).filter_map(|frame| {
            let place = self.location(address, frame.location?)?;
            if !is_users_call_operator(&frame.function?.raw_name().ok()?, &place.file) {
                return None;
            }
            // With line tables alone, only the lines of its statements are known.
            let declared = frame.dw_die_offset.and_then(|offset| declared_line(self.unit(address)?, offset));
            Some(Location { line: declared.unwrap_or(place.line), column: 0, ..place })
        });
        users.filter(|place| place.line > 0).last()
    }

    /// What the line table says of these addresses.
    pub fn table(&self, extent: Range<Address>) -> LineTable {
        let rows = self.context.find_location_range(extent.start.into(), extent.end.into());
        let mut rows = Vec::from_iter(rows.into_iter().flatten());
        rows.sort_by_key(|&(start, ..)| start);
        let mut table = LineTable::default();
        let mut end = 0;
        for (start, length, place) in rows {
            if end < start {
                table.push(end as Address, None);
            }
            let address = (start as Address).max(extent.start);
            match self.location(address, place) {
                // Nearly every instruction is one of Base's, inlined into the user's line.
                Some(place) if place.is_julia() => table.push(start as Address, self.at(address)),
                place => table.push(start as Address, place),
            }
            end = start.saturating_add(length);
        }
        table.push(end as Address, None);
        table
    }

    fn location(&self, address: Address, place: addr2line::Location<'_>) -> Option<Location> {
        let path = place.file?;
        let mut files = self.files.borrow_mut();
        if !files.contains_key(path) {
            let unit = self.unit(address)?;
            let unlisted = named(unit, path);
            let entries = unit.line_program.iter().flat_map(|program| program.header().file_names());
            let listed =
                entries.filter_map(|entry| source_file(unit, entry)).find(|file| file.file == unlisted.file);
            files.insert(path.to_owned(), listed.unwrap_or(unlisted));
        }
        Some(Location { line: place.line?, column: place.column.unwrap_or(0), ..files[path].clone() })
    }
}

/// The line of the function that the entry at `offset` is an inlined copy of.
fn declared_line(unit: UnitRef<'_, Bytes<'_>>, offset: UnitOffset) -> Option<u32> {
    let mut entry = unit.entry(offset).ok()?;
    for link in [gimli::DW_AT_abstract_origin, gimli::DW_AT_specification] {
        let gimli::AttributeValue::UnitRef(target) = entry.attr_value(link)? else { return None };
        entry = unit.entry(target).ok()?;
        if let Some(line) = entry.attr_value(gimli::DW_AT_decl_line) {
            return line.udata_value()?.try_into().ok();
        }
    }
    None
}

fn subprograms(unit: UnitRef<'_, Bytes<'_>>) -> gimli::Result<FxHashMap<u64, UnitOffset>> {
    let mut found = FxHashMap::default();
    let mut entries = unit.entries_raw(None)?;
    while !entries.is_empty() {
        let offset = entries.next_offset();
        let Some(abbreviation) = entries.read_abbreviation()? else { continue };
        entries.skip_attributes(abbreviation.attributes())?;
        let has_start =
            || abbreviation.attributes().iter().any(|attribute| attribute.name() == gimli::DW_AT_low_pc);
        if abbreviation.tag() == gimli::DW_TAG_subprogram
            && has_start()
            && let Some(start) = unit.entry(offset)?.attr_value(gimli::DW_AT_low_pc)
            && let Some(start) = unit.attr_address(start)?
        {
            found.entry(start).or_insert(offset);
        }
    }
    Ok(found)
}

/// An entry of the unit's line table, as a location with no line yet.
pub fn source_file<'a>(unit: UnitRef<'_, Bytes<'a>>, entry: &FileEntry<Bytes<'a>>) -> Option<Location> {
    let header = unit.line_program.as_ref()?.header();
    let text = |value| Some(unit.attr_string(value).ok()?.to_string_lossy().into_owned());
    let folder = entry.directory(header).and_then(text).unwrap_or_default();
    let mut file = named(unit, &Path::new(&folder).join(text(entry.path_name())?).to_string_lossy());
    if header.file_has_md5() && entry.md5() != &[0; 16] {
        file.checksum = Some(hexadecimal(entry.md5()).into());
    }
    Some(file)
}

/// The file with its path as the compiler was given it.
fn named(unit: UnitRef<'_, Bytes<'_>>, path: &str) -> Location {
    let directory = unit.comp_dir.map(|path| path.to_string_lossy()).unwrap_or_default();
    let file = match path.strip_prefix(&*directory).and_then(|rest| rest.strip_prefix('/')) {
        Some(within) if !directory.is_empty() => within,
        _ => path,
    };
    Location { file: file.into(), directory: (*directory).into(), checksum: None, line: 0, column: 0 }
}
