//! Links a relocatable object by itself, so that one analysis serves both kinds of code object.

use std::borrow::Cow;

use goblin::elf::section_header::SHN_UNDEF;
use goblin::elf::{Elf, Reloc};

use super::image::{Area, Image, LIMIT, address_range};
use crate::codeobject::elf::{contents, damaged};
use crate::codeobject::flow::NOT_UNDERSTOOD;
use crate::codeobject::instruction::Address;
use crate::support::problem::Problem;

pub const R_NONE: u32 = 0;
const R_ABS32_LO: u32 = 1;
pub const R_ABS64: u32 = 3;
const R_REL32: u32 = 4;
const R_REL64: u32 = 5;
const R_ABS32: u32 = 6;
const R_GOTPCREL: u32 = 7;
const R_GOTPCREL32_LO: u32 = 8;
const R_REL32_LO: u32 = 10;
pub const R_RELATIVE64: u32 = 13;

/// Debug information takes address 0 for code that the linker dropped.
const FIRST_ADDRESS: Address = 0x1000;
const SECTION_ALIGNMENT: Address = 256;
const POINTER_BYTES: Address = 8;

/// Fills `image` with the object's sections, relocated. Returns the address of each.
pub fn link<'a>(image: &mut Image<'a>, elf: &Elf<'a>, bytes: &'a [u8]) -> Result<Vec<Address>, Problem> {
    let sections = &elf.section_headers;
    if sections.iter().map(|section| contents(section, bytes).len()).sum::<usize>() > bytes.len() {
        return Err(damaged("its sections overlap"));
    }
    let mut data: Vec<Cow<'a, [u8]>> =
        sections.iter().map(|section| image.expanded(section, bytes)).collect();
    let mut bases = vec![0; sections.len()];
    let mut next = FIRST_ADDRESS;
    for (index, _) in sections.iter().enumerate().filter(|(_, section)| section.is_alloc()) {
        bases[index] = next;
        let end = address_range(next.into(), data[index].len() as u64)?.end;
        next = (end + 1).next_multiple_of(SECTION_ALIGNMENT);
    }

    image.memory.got = LIMIT..LIMIT.saturating_add((elf.syms.len() as Address).saturating_mul(POINTER_BYTES));
    for (index, relocations) in &elf.shdr_relocs {
        let Some(section) = sections.get(*index).map(|header| header.sh_info as usize) else { continue };
        let (Some(header), Some(data)) = (sections.get(section), data.get_mut(section)) else { continue };
        if image.has_unreadable_tables && !header.is_alloc() {
            continue;
        }
        for relocation in relocations {
            let place = bases[section].wrapping_add(relocation.r_offset as Address);
            let Some(value) = resolve(image, elf, &bases, &relocation, place) else {
                if relocation.r_type != R_NONE && header.is_alloc() && !header.is_executable() {
                    image.memory.pointers.insert(place, NOT_UNDERSTOOD);
                }
                continue;
            };
            if relocation.r_type == R_ABS64 && header.is_alloc() {
                image.memory.pointers.insert(place, value);
            }
            // High halves are left alone: no address needs one.
            let field =
                data.to_mut().get_mut(relocation.r_offset as usize..).and_then(<[u8]>::first_chunk_mut);
            *field.ok_or_else(|| damaged("a relocation lies outside its section"))? = value.to_le_bytes();
        }
    }

    for ((header, bytes), start) in sections.iter().zip(data).zip(bases.iter().copied()) {
        let name = elf.shdr_strtab.get_at(header.sh_name).unwrap_or_default();
        if header.is_alloc() {
            if name.starts_with(".data.rel.ro") {
                image.memory.constant.push(start..start + bytes.len() as Address);
            }
            image.areas.push(Area { start, bytes, is_code: header.is_executable() });
        } else if let Some(name) = Image::table_name(elf, header) {
            image.tables.push((name, bytes));
        }
    }
    Ok(bases)
}

/// The low half of what a linker would write at `place`.
fn resolve<'a>(
    image: &mut Image<'a>,
    elf: &Elf<'a>,
    bases: &[Address],
    relocation: &Reloc,
    place: Address,
) -> Option<Address> {
    let symbol = elf.syms.get(relocation.r_sym)?;
    let address = if symbol.st_shndx == SHN_UNDEF as usize {
        image.declare(relocation.r_sym, elf.strtab.get_at(symbol.st_name))
    } else {
        bases.get(symbol.st_shndx).unwrap_or(&0).wrapping_add(symbol.st_value as Address)
    };
    let value = match relocation.r_type {
        R_ABS32_LO | R_ABS32 | R_ABS64 => address,
        R_REL32_LO | R_REL32 | R_REL64 => address.wrapping_sub(place),
        R_GOTPCREL32_LO | R_GOTPCREL => {
            let slot = LIMIT.wrapping_add((relocation.r_sym as Address).wrapping_mul(POINTER_BYTES));
            image.memory.pointers.insert(slot, address);
            slot.wrapping_sub(place)
        }
        _ => return None,
    };
    // Without an addend of its own, a relocation adds to what is in place, which is not supported.
    Some(value.wrapping_add(relocation.r_addend? as Address))
}
