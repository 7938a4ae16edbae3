//! An ELF code object of version 2 or later.

use std::cell::LazyCell;

use goblin::elf::header::{EI_ABIVERSION, EI_OSABI};
use goblin::elf::note::Note;

use super::elf::{Elf, Symbol, Table, damaged};
use super::metadata::Metadata;
use super::{
    CodeObject, DEFAULT_PROCESSOR, LATEST_VERSION, TRITON_IDENT, TRITON_PRODUCER, compiler, descriptor,
    kernels,
};
use crate::names::julia;
use crate::support::note::NoteKind;
use crate::support::problem::Problem;
use crate::target::{Target, os};

const NT_AMD_HSA_METADATA: u32 = 10;
const NT_AMD_HSA_ISA_NAME: u32 = 11;
const NT_AMDGPU_METADATA: u32 = 32;
const STT_AMDGPU_HSA_KERNEL: u8 = 10;
/// Triton's debug information names only a few files and functions. That of C++ is too large to search.
const MOST_TRITON_STRING_BYTES: usize = 4096;

pub fn read(bytes: &[u8]) -> Result<CodeObject, Problem> {
    let elf = Elf::parse(bytes)?;
    require_hsa(elf.header.e_ident[EI_OSABI])?;
    let declared = u32::from(elf.header.e_ident[EI_ABIVERSION]) + 2;
    let metadata = metadata(&elf.notes()?)?;
    let version = metadata.code_object_version(Some(declared)).unwrap_or(declared);
    let names_processor = elf.header.e_flags as u8 != 0;
    let target = target(elf.header.e_flags, declared, &metadata);

    let layout = if version == 2 { descriptor::CODE_HEADER } else { descriptor::DESCRIPTOR };
    let hardware = target.hardware();
    let is_processor_known = names_processor && target.is_known();
    let mut descriptors = Vec::with_capacity(metadata.kernels.len());
    let symbols = descriptor_symbols(&elf, version, metadata.kernels.len())?;
    if symbols.iter().map(|symbol| symbol.name.len()).sum::<usize>() > bytes.len() {
        return Err(damaged("the names of its kernels overlap"));
    }
    for symbol in symbols {
        let name =
            if version > 2 { symbol.name.strip_suffix(b".kd").unwrap_or(symbol.name) } else { symbol.name };
        let mut figures = layout.decode(symbol.contents, hardware).ok_or_else(|| {
            damaged(format!("the descriptor of `{}` lies outside its section", String::from_utf8_lossy(name)))
        })?;
        // The unit in which it counts registers depends on the processor.
        if !is_processor_known {
            figures.reserved_vgprs = None;
        }
        descriptors.push((name, figures));
    }

    let mut notes = Vec::new();
    if version != declared {
        notes.push(NoteKind::Inconsistent.note(format!(
            "its header says code object version {declared}, but its metadata is that of {version}"
        )));
    } else if version > LATEST_VERSION {
        notes.push(
            NoteKind::Assumption.note(format!(
                "code object version {version} is new, and is read as version {LATEST_VERSION}"
            )),
        );
    }
    let comment = String::from_utf8_lossy(elf.section(".comment").unwrap_or_default());
    let mut kernels = kernels::join(descriptors, &metadata.kernels)?;
    let counts = LazyCell::new(|| elf.numbers(b".num_vgpr"));
    kernels::separate_agprs(&mut kernels, hardware, |name| u32::try_from(*counts.get(name.as_bytes())?).ok());
    let debug_strings = elf.section(".debug_str").filter(|strings| strings.len() <= MOST_TRITON_STRING_BYTES);
    let mut debug_strings = debug_strings.unwrap_or_default().split(|&byte| byte == 0);
    let is_from_julia = names_julia_file(elf.section(".debug_line").unwrap_or_default())
        || kernels.iter().any(|kernel| julia::is_kernel(&kernel.name));
    Ok(CodeObject {
        is_from_triton: comment.contains(TRITON_IDENT)
            || debug_strings.any(|text| text == TRITON_PRODUCER.as_bytes()),
        kernels,
        producer: compiler(comment.split('\0'), is_from_julia),
        target,
        names_processor,
        version,
        notes,
        program: None,
    })
}

/// The table of lines begins with the names of its files.
fn names_julia_file(lines: &[u8]) -> bool {
    const SEARCHED_BYTES: usize = 1024;
    memchr::memmem::find(&lines[..lines.len().min(SEARCHED_BYTES)], b".jl\0").is_some()
}

fn require_hsa(system: u8) -> Result<(), Problem> {
    let other = match system {
        os::HSA => return Ok(()),
        os::PAL => "PAL (amdpal)",
        os::MESA => "Mesa (mesa3d)",
        _ => "no operating system",
    };
    Err(Problem::input(format!("this code object is for {other}; only HSA (amdgcn-amd-amdhsa) is supported")))
}

fn metadata<'a>(notes: &[Note<'a>]) -> Result<Metadata<'a>, Problem> {
    let mut all = Metadata::default();
    let mut isa = None;
    for note in notes {
        let text = || String::from_utf8_lossy(note.desc).trim_end_matches('\0').to_owned();
        match (note.name, note.n_type) {
            ("AMDGPU", NT_AMDGPU_METADATA) => all.append(Metadata::from_message_pack(note.desc)?),
            ("AMD", NT_AMD_HSA_METADATA) => all.append(Metadata::from_yaml(&text())?),
            ("AMD", NT_AMD_HSA_ISA_NAME) => isa = Some(text()),
            _ => {}
        }
    }
    all.target = all.target.or(isa);
    Ok(all)
}

fn target(flags: u32, header_version: u32, metadata: &Metadata<'_>) -> Target {
    let machine = flags as u8;
    let mut target = Target::of_machine(machine)
        .or_else(|| Target::processor_within(metadata.target.as_deref()?))
        .unwrap_or_else(
            || if machine == 0 { Target::new(DEFAULT_PROCESSOR) } else { Target::unnamed(machine) },
        );
    // Before version 4, one bit stands for both "on" and "any", and its absence for "off" and "unsupported".
    if header_version >= 4 {
        let setting = |shift: u32| (flags >> shift & 2 != 0).then_some(flags >> shift & 1 != 0);
        (target.xnack, target.sramecc) = (setting(8), setting(10));
    }
    target
}

fn descriptor_symbols<'a>(elf: &Elf<'a>, version: u32, listed: usize) -> Result<Vec<Symbol<'a>>, Problem> {
    let descriptors = |table| {
        if version == 2 {
            return elf.symbols(table, |kind| kind == STT_AMDGPU_HSA_KERNEL);
        }
        let mut symbols = elf.symbols(table, |kind| kind == goblin::elf::sym::STT_OBJECT)?;
        symbols.retain(|symbol| symbol.name.ends_with(b".kd"));
        Ok(symbols)
    };
    let exported = descriptors(Table::Dynamic)?;
    if exported.len() >= listed.max(1) {
        return Ok(exported);
    }
    let all = descriptors(Table::Full)?;
    Ok(if all.len() > exported.len() { all } else { exported })
}
