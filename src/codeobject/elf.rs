//! The parts of an ELF file that describe kernels, found with or without section headers.
//!
//! Device code is read with goblin, and hosts and archives with `object`. Only the headers are parsed at once here,
//! since a library has thousands of symbols in each of its code objects, and most are never asked for.

use std::fmt::Display;

use goblin::container::{Container, Ctx, Endian};
use goblin::elf::header::{EI_CLASS, EI_DATA, ELFCLASS64, ELFDATA2LSB, EM_AMDGPU, ET_REL};
use goblin::elf::note::{Note, NoteDataIterator};
use goblin::elf::program_header::{PT_LOAD, PT_NOTE};
use goblin::elf::section_header::{
    SHN_ABS, SHN_LORESERVE, SHN_UNDEF, SHN_XINDEX, SHT_DYNSYM, SHT_NOTE, SHT_SYMTAB, SHT_SYMTAB_SHNDX,
};
use goblin::elf::{Header, ProgramHeader, SectionHeader, Sym, Symtab};
use rustc_hash::FxHashMap;

use crate::support::le_reader::{self, LeReader};
use crate::support::problem::Problem;

pub const CONTEXT: Ctx = Ctx { container: Container::Big, le: Endian::Little };
const NOTE_ALIGNMENT: usize = 4;

pub struct Elf<'a> {
    bytes: &'a [u8],
    pub header: Header,
    /// Where the last part ends that its headers describe. Other data may follow.
    pub length: usize,
    segments: Vec<ProgramHeader>,
    sections: Vec<SectionHeader>,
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

/// The bytes of machine code in each function of a code object. Assembly does not tell.
pub fn code_sizes(bytes: &[u8]) -> FxHashMap<&[u8], u64> {
    Elf::parse(bytes).map(|elf| elf.function_sizes()).unwrap_or_default()
}

pub fn damaged(cause: impl Display) -> Problem {
    le_reader::damaged("code object", cause)
}

impl<'a> Elf<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Problem> {
        let header =
            goblin::elf::Elf::parse_header(bytes).map_err(|_| damaged("its header is incomplete"))?;
        if header.e_machine != EM_AMDGPU {
            return Err(Problem::input("this ELF file is not an AMDGPU code object"));
        }
        if header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB {
            return Err(Problem::input("this is code for R600 graphics, not an HSA code object"));
        }
        let offset = |offset: u64| usize::try_from(offset).unwrap_or(usize::MAX);
        let segments = ProgramHeader::parse(bytes, offset(header.e_phoff), header.e_phnum.into(), CONTEXT)
            .map_err(|_| damaged("its program headers lie outside the file"))?;
        let sections = SectionHeader::parse(bytes, offset(header.e_shoff), header.e_shnum.into(), CONTEXT)
            .map_err(|_| damaged("its section headers are unreadable"))?;
        if segments.is_empty() && sections.is_empty() {
            return Err(damaged("it has neither sections nor segments"));
        }
        let tables = [
            (0, Header::size(CONTEXT)),
            (header.e_phoff, segments.len() * ProgramHeader::size(CONTEXT)),
            (header.e_shoff, sections.len() * SectionHeader::size(CONTEXT)),
        ];
        let tables = tables.into_iter().filter(|&(_, size)| size > 0);
        let length = tables
            .map(|(start, size)| offset(start).saturating_add(size))
            .chain(segments.iter().map(|segment| segment.file_range().end))
            .chain(sections.iter().filter_map(|section| Some(section.file_range()?.end)))
            .fold(0, usize::max);
        if length > bytes.len() {
            return Err(damaged(format!("it has {} bytes, but its headers describe {length}", bytes.len())));
        }
        Ok(Self { bytes, header, length, segments, sections })
    }

    pub fn notes(&self) -> Result<Vec<Note<'a>>, Problem> {
        let areas: Vec<&[u8]> = if self.sections.is_empty() {
            let segments = self.segments.iter().filter(|segment| segment.p_type == PT_NOTE);
            segments.filter_map(|segment| self.bytes.get(segment.file_range())).collect()
        } else {
            let sections = self.sections.iter().filter(|section| section.sh_type == SHT_NOTE);
            sections.map(|section| contents(section, self.bytes)).collect()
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
        let names = match u32::from(self.header.e_shstrndx) {
            SHN_XINDEX => self.section_at(self.sections.first()?.sh_link),
            index => self.section_at(index),
        };
        let section =
            self.sections.iter().find(|section| string(names, section.sh_name) == Some(name.as_bytes()))?;
        Some(contents(section, self.bytes))
    }

    /// The defined symbols that `wanted` accepts, given their type, in the order of the file.
    pub fn symbols(&self, table: Table, wanted: impl Fn(u8) -> bool) -> Result<Vec<Symbol<'a>>, Problem> {
        let mut found = match table {
            Table::Dynamic if self.sections.is_empty() => self.symbols_through_segments(wanted),
            _ => self.symbols_through_sections(table, wanted),
        }?;
        found.sort_by_key(|symbol| symbol.contents.as_ptr());
        Ok(found)
    }

    /// The entries of a symbol table, without their names. It is empty if there is none.
    pub fn entries(&self, table: Table) -> Result<Symtab<'a>, Problem> {
        let entries = self.symbol_table(table).map_or(&[][..], |section| contents(section, self.bytes));
        if entries.is_empty() {
            return Ok(Symtab::default());
        }
        Symtab::parse(entries, 0, entries.len() / Sym::size(CONTEXT.container), CONTEXT).map_err(damaged)
    }

    /// The values of the absolute symbols that end in `suffix`, by the rest of their names.
    pub fn numbers(&self, suffix: &[u8]) -> FxHashMap<&'a [u8], u64> {
        let names = self.symbol_names(Table::Full);
        let entries = self.entries(Table::Full).unwrap_or_default();
        let absolute = entries.iter().filter(|symbol| symbol.st_shndx == SHN_ABS as usize);
        absolute
            .filter_map(|symbol| {
                Some((string(names, symbol.st_name)?.strip_suffix(suffix)?, symbol.st_value))
            })
            .collect()
    }

    /// The sizes of the functions that state one, by name.
    fn function_sizes(&self) -> FxHashMap<&'a [u8], u64> {
        let table = if self.symbol_table(Table::Full).is_some() { Table::Full } else { Table::Dynamic };
        let names = self.symbol_names(table);
        let entries = self.entries(table).unwrap_or_default();
        let functions = entries.iter().filter(|symbol| symbol.is_function() && symbol.st_size > 0);
        functions.filter_map(|symbol| Some((string(names, symbol.st_name)?, symbol.st_size))).collect()
    }

    fn section_at(&self, index: u32) -> &'a [u8] {
        self.sections.get(index as usize).map_or(&[], |section| contents(section, self.bytes))
    }

    fn symbol_table(&self, table: Table) -> Option<&SectionHeader> {
        let kind = if table == Table::Dynamic { SHT_DYNSYM } else { SHT_SYMTAB };
        self.sections.iter().find(|section| section.sh_type == kind)
    }

    fn symbol_names(&self, table: Table) -> &'a [u8] {
        self.symbol_table(table).map_or(&[], |section| self.section_at(section.sh_link))
    }

    fn symbols_through_sections(
        &self,
        table: Table,
        wanted: impl Fn(u8) -> bool,
    ) -> Result<Vec<Symbol<'a>>, Problem> {
        let names = self.symbol_names(table);
        // Section numbers that do not fit in a symbol are listed apart.
        let large_numbers = self.sections.iter().find(|section| section.sh_type == SHT_SYMTAB_SHNDX);
        let large_numbers = large_numbers.map_or(&[][..], |section| contents(section, self.bytes));
        let mut found = Vec::new();
        for (index, symbol) in
            (0..).zip(self.entries(table)?.iter()).filter(|(_, symbol)| wanted(symbol.st_type()))
        {
            let number = match symbol.st_shndx as u32 {
                SHN_XINDEX => LeReader::at(large_numbers, 4 * index).u32().unwrap_or(u32::MAX),
                SHN_UNDEF | SHN_LORESERVE.. => continue,
                number => number,
            };
            let section =
                self.sections.get(number as usize).ok_or_else(|| damaged("a symbol has no section"))?;
            let name = string(names, symbol.st_name).ok_or_else(|| damaged("a symbol has no name"))?;
            let base = if self.header.e_type == ET_REL { 0 } else { section.sh_addr };
            let contents = from_address(contents(section, self.bytes), base, symbol.st_value);
            found.push(Symbol { name, contents: contents.unwrap_or_default() });
        }
        Ok(found)
    }

    fn symbols_through_segments(&self, wanted: impl Fn(u8) -> bool) -> Result<Vec<Symbol<'a>>, Problem> {
        let whole = goblin::elf::Elf::parse(self.bytes).map_err(damaged)?;
        let mut found = Vec::new();
        for symbol in whole.dynsyms.iter().filter(|symbol| symbol.st_shndx != 0 && wanted(symbol.st_type())) {
            let name =
                whole.dynstrtab.get_at(symbol.st_name).ok_or_else(|| damaged("a symbol has no name"))?;
            let mut loaded = self.segments.iter().filter(|segment| segment.p_type == PT_LOAD);
            let contents = loaded.find_map(|segment| {
                from_address(self.bytes.get(segment.file_range())?, segment.p_vaddr, symbol.st_value)
            });
            found.push(Symbol { name: name.as_bytes(), contents: contents.unwrap_or_default() });
        }
        Ok(found)
    }
}

/// What a section holds in the file.
pub fn contents<'a>(section: &SectionHeader, file: &'a [u8]) -> &'a [u8] {
    section.file_range().and_then(|range| file.get(range)).unwrap_or_default()
}

/// An entry of a string table. Unlike goblin's, it need not be UTF-8, and costs nothing until it is asked for.
fn string(table: &[u8], offset: usize) -> Option<&[u8]> {
    let rest = table.get(offset..)?;
    Some(&rest[..memchr::memchr(0, rest)?])
}

/// What lies at `address` and after it, if `area`, which is loaded at `base`, holds it.
fn from_address(area: &[u8], base: u64, address: u64) -> Option<&[u8]> {
    area.get(usize::try_from(address.checked_sub(base)?).ok()?..).filter(|rest| !rest.is_empty())
}
