//! The parts of an ELF file that describe kernels, found with or without section headers.

use std::fmt::Display;

use goblin::container::{Container, Ctx, Endian};
use goblin::elf::header::{EI_CLASS, EI_DATA, ELFCLASS64, ELFDATA2LSB, EM_AMDGPU, ET_REL};
use goblin::elf::note::{Note, NoteDataIterator};
use goblin::elf::program_header::{PT_LOAD, PT_NOTE};
use goblin::elf::{Header, ProgramHeader};
use object::LittleEndian as LE;
use object::elf::{FileHeader64, SHT_DYNSYM, SHT_NOTE, SHT_SYMTAB};
use object::read::elf::{FileHeader, SectionHeader, SectionTable, Sym};
use rustc_hash::FxHashMap;

const CONTEXT: Ctx = Ctx { container: Container::Big, le: Endian::Little };
const NOTE_ALIGNMENT: usize = 4;

pub struct Elf<'a> {
    bytes: &'a [u8],
    pub header: Header,
    segments: Vec<ProgramHeader>,
    sections: SectionTable<'a, FileHeader64<LE>>,
}

/// A defined symbol.
pub struct Symbol<'a> {
    pub name: &'a [u8],
    /// The file from the symbol to the end of its section or segment.
    pub contents: &'a [u8],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Table {
    /// What the loader sees. It is short and lies beside the notes.
    Dynamic,
    /// Local symbols too, unless the file is stripped.
    Full,
}

pub fn damaged(cause: impl Display) -> String {
    crate::support::le_reader::damaged("code object", cause)
}

impl<'a> Elf<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, String> {
        let header =
            goblin::elf::Elf::parse_header(bytes).map_err(|_| damaged("its header is incomplete"))?;
        if header.e_machine != EM_AMDGPU {
            return Err("this ELF file is not an AMDGPU code object".into());
        }
        if header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB {
            return Err("this is code for R600 graphics, not an HSA code object".into());
        }
        let start = usize::try_from(header.e_phoff).unwrap_or(usize::MAX);
        let segments = ProgramHeader::parse(bytes, start, header.e_phnum.into(), CONTEXT)
            .map_err(|_| damaged("its program headers lie outside the file"))?;
        let sections = FileHeader64::<LE>::parse(bytes)
            .and_then(|header| header.sections(LE, bytes))
            .map_err(|_| damaged("its section headers are unreadable"))?;
        let in_segments = segments.iter().map(|segment| (segment.p_offset, segment.p_filesz));
        let in_sections = sections.iter().filter_map(|section| section.file_range(LE));
        let end = in_segments.chain(in_sections).map(|(start, size)| start.saturating_add(size)).max();
        match end {
            None => Err(damaged("it has neither sections nor segments")),
            Some(end) if end > bytes.len() as u64 => {
                Err(damaged(format!("it has {} bytes, but its headers describe {end}", bytes.len())))
            }
            Some(_) => Ok(Self { bytes, header, segments, sections }),
        }
    }

    pub fn notes(&self) -> Result<Vec<Note<'a>>, String> {
        let areas: Vec<&[u8]> = if self.sections.is_empty() {
            let segments = self.segments.iter().filter(|segment| segment.p_type == PT_NOTE);
            segments.filter_map(|segment| self.bytes.get(segment.file_range())).collect()
        } else {
            let sections = self.sections.iter().filter(|section| section.sh_type(LE) == SHT_NOTE);
            sections.filter_map(|section| section.data(LE, self.bytes).ok()).collect()
        };
        if areas.iter().map(|area| area.len()).sum::<usize>() > self.bytes.len() {
            return Err(damaged("its notes overlap"));
        }
        let notes =
            |data| NoteDataIterator { data, size: data.len(), offset: 0, ctx: (NOTE_ALIGNMENT, CONTEXT) };
        let all: Result<_, _> = areas.into_iter().flat_map(notes).collect();
        all.map_err(|_| damaged("a note runs past the end of its section"))
    }

    pub fn section(&self, name: &str) -> Option<&'a [u8]> {
        self.sections.section_by_name(LE, name.as_bytes())?.1.data(LE, self.bytes).ok()
    }

    /// The defined symbols that `wanted` accepts, given their type and name, in the order of the file.
    pub fn symbols(
        &self,
        table: Table,
        wanted: impl Fn(u8, &[u8]) -> bool,
    ) -> Result<Vec<Symbol<'a>>, String> {
        let mut found = match table {
            Table::Dynamic if self.sections.is_empty() => self.symbols_through_segments(wanted),
            _ => self.symbols_through_sections(table, wanted).map_err(damaged),
        }?;
        found.sort_by_key(|symbol| symbol.contents.as_ptr());
        Ok(found)
    }

    /// The values of the absolute symbols that end in `suffix`, by the rest of their names.
    pub fn numbers(&self, suffix: &[u8]) -> FxHashMap<&'a [u8], u64> {
        let Ok(symbols) = self.sections.symbols(LE, self.bytes, SHT_SYMTAB) else {
            return FxHashMap::default();
        };
        let absolute = symbols.iter().filter(|symbol| symbol.is_absolute(LE));
        let named = absolute.filter_map(|symbol| {
            Some((symbols.symbol_name(LE, symbol).ok()?.strip_suffix(suffix)?, symbol.st_value(LE)))
        });
        named.collect()
    }

    fn symbols_through_sections(
        &self,
        table: Table,
        wanted: impl Fn(u8, &[u8]) -> bool,
    ) -> object::Result<Vec<Symbol<'a>>> {
        let kind = if table == Table::Dynamic { SHT_DYNSYM } else { SHT_SYMTAB };
        let symbols = self.sections.symbols(LE, self.bytes, kind)?;
        let mut found = Vec::new();
        for (index, symbol) in symbols.enumerate() {
            let Some(section) = symbols.symbol_section(LE, symbol, index)? else { continue };
            let name = symbols.symbol_name(LE, symbol)?;
            if wanted(symbol.st_type().0, name) {
                let section = self.sections.section(section)?;
                let base = if self.header.e_type == ET_REL { 0 } else { section.sh_addr(LE) };
                let contents = from_address(section.data(LE, self.bytes)?, base, symbol.st_value(LE));
                found.push(Symbol { name, contents: contents.unwrap_or_default() });
            }
        }
        Ok(found)
    }

    fn symbols_through_segments(
        &self,
        wanted: impl Fn(u8, &[u8]) -> bool,
    ) -> Result<Vec<Symbol<'a>>, String> {
        let whole = goblin::elf::Elf::parse(self.bytes).map_err(damaged)?;
        let mut found = Vec::new();
        for symbol in whole.dynsyms.iter().filter(|symbol| symbol.st_shndx != 0) {
            let name =
                whole.dynstrtab.get_at(symbol.st_name).ok_or_else(|| damaged("a symbol has no name"))?;
            if wanted(symbol.st_type(), name.as_bytes()) {
                let mut loaded = self.segments.iter().filter(|segment| segment.p_type == PT_LOAD);
                let contents = loaded.find_map(|segment| {
                    from_address(self.bytes.get(segment.file_range())?, segment.p_vaddr, symbol.st_value)
                });
                found.push(Symbol { name: name.as_bytes(), contents: contents.unwrap_or_default() });
            }
        }
        Ok(found)
    }
}

/// What lies at `address` and after it, if `area`, which is loaded at `base`, holds it.
fn from_address(area: &[u8], base: u64, address: u64) -> Option<&[u8]> {
    area.get(usize::try_from(address.checked_sub(base)?).ok()?..).filter(|rest| !rest.is_empty())
}
