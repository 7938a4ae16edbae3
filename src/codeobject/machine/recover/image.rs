//! A code object as it would lie in memory: its code, symbols and the pointers in its data.

use std::borrow::Cow;
use std::io::Read;
use std::ops::Range;

use goblin::elf::compression_header::{CompressionHeader, ELFCOMPRESS_ZLIB};
use goblin::elf::section_header::SHF_COMPRESSED;
use goblin::elf::{Elf, SectionHeader};
use rustc_hash::FxHashMap;

use crate::codeobject::elf::{CONTEXT, contents};
use crate::codeobject::flow::Memory;
use crate::codeobject::instruction::Address;
use crate::program::Linkage;
use crate::support::problem::Problem;

/// Stands in for undefined symbols, each at its index past here.
const UNDEFINED: Address = 0xc000_0000;
/// Everything that is defined lies below.
pub const LIMIT: Address = 0x8000_0000;

#[derive(Default)]
pub struct Image<'a> {
    /// By address.
    pub areas: Vec<Area<'a>>,
    /// Sections that are not loaded, by name. Only frame sizes and debug information are kept.
    pub tables: Vec<(&'a str, Cow<'a, [u8]>)>,
    pub has_unreadable_tables: bool,
    /// By address. Version 2's kernels are among the variables, as their descriptors.
    pub functions: Vec<Symbol<'a>>,
    pub variables: Vec<Symbol<'a>>,
    pub undefined: FxHashMap<Address, &'a str>,
    /// Absolute symbols. `None` where several of one name disagree.
    pub numbers: FxHashMap<&'a str, Option<u64>>,
    pub memory: Memory,
    /// Whether the linker made it from more than one compiled module.
    pub joins_modules: bool,
}

pub struct Area<'a> {
    pub start: Address,
    pub bytes: Cow<'a, [u8]>,
    pub is_code: bool,
}

pub struct Symbol<'a> {
    pub name: &'a str,
    pub address: Address,
    pub size: u32,
    pub linkage: Linkage,
    /// Local already to the compiler, not just made so by the linker.
    pub is_internal: bool,
    /// A kernel of code object version 2.
    pub is_code_header: bool,
}

impl<'a> Image<'a> {
    /// The section's name, if it belongs in [`Self::tables`].
    pub fn table_name(elf: &Elf<'a>, section: &SectionHeader) -> Option<&'a str> {
        let name = elf.shdr_strtab.get_at(section.sh_name)?;
        (name == ".stack_sizes" || name.starts_with(".debug_")).then_some(name)
    }

    /// A section's contents, expanded if they are compressed.
    pub fn expanded(&mut self, section: &SectionHeader, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        let stored = contents(section, bytes);
        if section.sh_flags & u64::from(SHF_COMPRESSED) == 0 {
            return stored.into();
        }
        let expanded = expand(stored);
        self.has_unreadable_tables |= expanded.is_none();
        expanded.unwrap_or_default().into()
    }

    /// Gives an address to the undefined symbol with this index.
    pub fn declare(&mut self, index: usize, name: Option<&'a str>) -> Address {
        let address = UNDEFINED.wrapping_add(index as Address);
        self.undefined.insert(address, name.unwrap_or_default());
        address
    }

    fn area(&self, address: Address) -> Option<(&Area<'a>, &[u8])> {
        let area = self.areas[..self.areas.partition_point(|area| area.start <= address)].last()?;
        Some((area, area.bytes.get((address - area.start) as usize..)?))
    }

    /// What lies at `address` and after it.
    pub fn bytes(&self, address: Address) -> &[u8] {
        self.area(address).map_or(&[], |(_, bytes)| bytes)
    }

    /// What lies at `address` and after it, if that is code.
    pub fn code(&self, address: Address) -> &[u8] {
        self.area(address).filter(|(area, _)| area.is_code).map_or(&[], |(_, bytes)| bytes)
    }

    /// The symbols of the function that starts at `address`.
    pub fn names(&self, address: Address) -> &[Symbol<'a>] {
        let rest = &self.functions[self.functions.partition_point(|symbol| symbol.address < address)..];
        &rest[..rest.partition_point(|symbol| symbol.address == address)]
    }
}

fn expand(section: &[u8]) -> Option<Vec<u8>> {
    /// Real debug information shrinks to a tenth at best.
    const GREATEST_RATIO: u64 = 1000;
    const ELFCOMPRESS_ZSTD: u32 = 2;
    let header = CompressionHeader::parse(section, 0, CONTEXT).ok()?;
    let packed = section.get(CompressionHeader::size(CONTEXT)..)?;
    let reader: Box<dyn Read> = match header.ch_type {
        ELFCOMPRESS_ZLIB => Box::new(flate2::bufread::ZlibDecoder::new(packed)),
        ELFCOMPRESS_ZSTD => Box::new(zstd::Decoder::with_buffer(packed).ok()?),
        _ => return None,
    };
    let size = header.ch_size;
    let mut expanded = Vec::new();
    reader.take(size.min(GREATEST_RATIO * packed.len() as u64)).read_to_end(&mut expanded).ok()?;
    (expanded.len() as u64 == size).then_some(expanded)
}

pub fn address_range(start: u64, size: u64) -> Result<Range<Address>, Problem> {
    match start.checked_add(size) {
        Some(end) if end <= LIMIT.into() => Ok(start as Address..end as Address),
        _ => Err(Problem::input("its addresses go past 2 GiB")),
    }
}
