//! Lays a code object out as a loader would.

use goblin::elf::header::ET_REL;
use goblin::elf::program_header::{PT_DYNAMIC, PT_GNU_RELRO, PT_LOAD};
use goblin::elf::section_header::{SHF_GROUP, SHN_ABS, SHN_UNDEF};
use goblin::elf::sym::{STB_LOCAL, STB_WEAK, STT_FUNC, STT_LOOS, STT_OBJECT, STV_DEFAULT};
use goblin::elf::{Elf, Sym};
use goblin::options::ParseOptions;
use rustc_hash::FxHashMap;

use super::image::{Area, Image, Symbol, address_range};
use super::link::{self, R_ABS64, R_NONE, R_RELATIVE64};
use crate::codeobject::HIP_MARK;
use crate::codeobject::elf::damaged;
use crate::codeobject::flow::NOT_UNDERSTOOD;
use crate::codeobject::instruction::Address;
use crate::program::Linkage;
use crate::support::problem::Problem;

impl<'a> Image<'a> {
    pub fn load(bytes: &'a [u8]) -> Result<Self, Problem> {
        let elf = Elf::parse_with_opts(bytes, &ParseOptions::permissive()).map_err(damaged)?;
        let mut image = Self { joins_modules: modules(bytes)? > 1, ..Self::default() };
        let bases = if elf.header.e_type == ET_REL {
            link::link(&mut image, &elf, bytes)?
        } else {
            image.load_linked(&elf, bytes)?;
            Vec::new()
        };
        let (symbols, names) =
            if elf.syms.is_empty() { (&elf.dynsyms, &elf.dynstrtab) } else { (&elf.syms, &elf.strtab) };
        for symbol in symbols {
            let base = bases.get(symbol.st_shndx).copied().unwrap_or(0);
            let section = elf.section_headers.get(symbol.st_shndx);
            // Templates and inline functions are weak too, but lie in a COMDAT group until they are linked.
            let is_ungrouped = elf.header.e_type == ET_REL
                && section.is_some_and(|section| section.sh_flags & u64::from(SHF_GROUP) == 0);
            let weak = if is_ungrouped { Linkage::Replaceable } else { Linkage::Merged };
            image.add_symbol(names.get_at(symbol.st_name).unwrap_or_default(), &symbol, base, weak);
        }
        // Nothing marks an alias, but a name that has no size or is weak is the likelier to be one.
        image.functions.sort_by_key(|symbol| {
            (
                symbol.address,
                symbol.size == 0,
                matches!(symbol.linkage, Linkage::Merged | Linkage::Replaceable),
            )
        });
        image.variables.sort_by_key(|symbol| symbol.address);
        image.memory.variables.extend(image.variables.iter().map(|symbol| (symbol.address, symbol.size)));
        // HIP puts `__constant__` variables with the constants, although `hipMemcpyToSymbol` sets them.
        if image.variables.iter().any(|symbol| symbol.name.starts_with(HIP_MARK)) {
            let exported = image.variables.iter().filter(|symbol| symbol.linkage != Linkage::Local);
            image.memory.exposed.extend(exported.map(|symbol| symbol.address));
        }
        let weak = image.variables.iter().filter(|symbol| symbol.linkage == Linkage::Replaceable);
        image.memory.exposed.extend(weak.map(|symbol| symbol.address));
        image.areas.sort_by_key(|area| area.start);
        Ok(image)
    }

    fn load_linked(&mut self, elf: &Elf<'a>, bytes: &'a [u8]) -> Result<(), Problem> {
        for segment in &elf.program_headers {
            let range = address_range(segment.p_vaddr, segment.p_filesz)?;
            if segment.p_type == PT_GNU_RELRO {
                self.memory.constant.push(range);
            } else if segment.p_type == PT_LOAD {
                let bytes = bytes.get(segment.file_range()).unwrap_or_default().into();
                self.areas.push(Area { start: range.start, bytes, is_code: segment.is_executable() });
            }
        }
        for section in &elf.section_headers {
            if elf.shdr_strtab.get_at(section.sh_name) == Some(".got") {
                self.memory.got = address_range(section.sh_addr, section.sh_size)?;
            } else if let Some(name) = Self::table_name(elf, section) {
                let table = self.expanded(section, bytes);
                self.tables.push((name, table));
            }
        }
        if elf.section_headers.is_empty() {
            // The linker puts the offset table last in constant memory, after the dynamic section.
            let dynamic = elf.program_headers.iter().find(|segment| segment.p_type == PT_DYNAMIC);
            let start = dynamic.map(|segment| segment.p_vaddr.saturating_add(segment.p_filesz) as Address);
            self.memory.got =
                start.zip(self.memory.constant.first()).map_or(0..0, |(start, constant)| start..constant.end);
        }
        for relocation in &elf.dynrelas {
            let base = match (relocation.r_type, elf.dynsyms.get(relocation.r_sym)) {
                (R_RELATIVE64, _) => 0,
                (R_ABS64, Some(symbol)) if symbol.st_shndx == SHN_UNDEF as usize => {
                    self.declare(relocation.r_sym, elf.dynstrtab.get_at(symbol.st_name))
                }
                (R_ABS64, Some(symbol)) => symbol.st_value as Address,
                (R_NONE, _) => continue,
                _ => {
                    self.memory.pointers.insert(relocation.r_offset as Address, NOT_UNDERSTOOD);
                    continue;
                }
            };
            let addend = relocation.r_addend.unwrap_or(0) as Address;
            self.memory.pointers.insert(relocation.r_offset as Address, base.wrapping_add(addend));
        }
        Ok(())
    }

    fn add_symbol(&mut self, name: &'a str, symbol: &Sym, base: Address, weak: Linkage) {
        let list = match (symbol.st_shndx as u32, symbol.st_type()) {
            (SHN_UNDEF, _) => return,
            (SHN_ABS, _) => {
                let known = self.numbers.entry(name).or_insert(Some(symbol.st_value));
                known.take_if(|&mut value| value != symbol.st_value);
                return;
            }
            (_, STT_FUNC) => &mut self.functions,
            (_, STT_OBJECT | STT_LOOS) => &mut self.variables,
            _ => return,
        };
        list.push(Symbol {
            name,
            address: base.wrapping_add(symbol.st_value as Address),
            size: u32::try_from(symbol.st_size).unwrap_or(0),
            linkage: match symbol.st_bind() {
                STB_LOCAL => Linkage::Local,
                STB_WEAK => weak,
                _ => Linkage::External,
            },
            is_internal: symbol.st_bind() == STB_LOCAL && symbol.st_visibility() == STV_DEFAULT,
            is_code_header: symbol.st_type() == STT_LOOS,
        });
    }
}

/// Every module writes a metadata note, kernels or not, and the linker keeps them all.
fn modules(bytes: &[u8]) -> Result<usize, Problem> {
    let notes = crate::codeobject::elf::Elf::parse(bytes)?.notes()?;
    let mut by_kind = FxHashMap::default();
    for note in notes {
        *by_kind.entry((note.name, note.n_type)).or_insert(0) += 1;
    }
    Ok(by_kind.into_values().max().unwrap_or(0))
}
