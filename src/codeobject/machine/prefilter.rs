//! Tells which kernels need their machine code read, touching only those that are asked about.

use goblin::elf::section_header::SHN_UNDEF;
use goblin::elf::sym::{STB_LOCAL, STT_FUNC, STT_LOOS};
use rustc_hash::FxHashMap;

use super::opcodes::Opcodes;
use crate::codeobject::elf::{Elf, Table};
use crate::program::Figures;
use crate::support::problem::Problem;
use crate::target::{ASSUMED_ALLOCA_BYTES, Compiler, Target};

/// The code of an object's functions, by name.
pub struct KernelBytes<'a> {
    opcodes: Opcodes,
    /// `None` where several functions share the name.
    code: FxHashMap<&'a [u8], Option<&'a [u8]>>,
}

impl<'a> KernelBytes<'a> {
    pub fn of(object: &'a [u8], target: &Target) -> Self {
        // An unknown processor can encode calls in any way, so none of its code is ruled out.
        let code =
            if target.is_known() { code_by_name(object).unwrap_or_default() } else { FxHashMap::default() };
        Self { opcodes: Opcodes::of(target.hardware()), code }
    }

    /// False only if the kernel certainly makes no call.
    pub fn may_call(&self, kernel: &str) -> bool {
        self.of_kernel(kernel).is_none_or(|code| self.opcodes.may_call(code))
    }

    /// Whether the kernel's own code looks as if it used LDS. `None` if that code is not found.
    pub fn may_use_lds(&self, kernel: &str) -> Option<bool> {
        Some(self.opcodes.may_use_lds(self.of_kernel(kernel)?))
    }

    fn of_kernel(&self, name: &str) -> Option<&'a [u8]> {
        *self.code.get(name.as_bytes())?
    }
}

pub fn has_line_table(object: &[u8]) -> bool {
    Elf::parse(object).is_ok_and(|elf| elf.section(".debug_line").is_some())
}

/// Why the disassembler of that compiler cannot read code for this target, if it cannot.
pub fn why_unreadable(target: &Target, names_processor: bool, disassembler: Compiler) -> Option<Problem> {
    const FIRST_GENERATION: u32 = 8;
    if !names_processor {
        return Some(Problem::input("it names no processor to disassemble it for"));
    }
    let is_known = target.is_known()
        && target.hardware().generation >= FIRST_GENERATION
        && disassembler.release().supports(target.encoded_as());
    if is_known {
        None
    } else {
        Some(Problem::input(format!("{disassembler} cannot disassemble code for {}", target.processor)))
    }
}

/// Whether a kernel's scratch may be more than its frame even if it makes no call.
pub fn may_grow_stack(kernel: &Figures) -> bool {
    // Where the flag is not recorded, a dynamic alloca leaves only its assumed size as a trace.
    kernel.dynamic_stack.unwrap_or(kernel.scratch_bytes >= ASSUMED_ALLOCA_BYTES)
}

/// Whether the symbols show that `kernels` kernels have nothing to call. It touches no code and no names.
pub fn holds_only_kernels(object: &[u8], kernels: usize) -> bool {
    let Ok(table) = Elf::parse(object).and_then(|elf| elf.entries(Table::Full)) else { return false };
    // Without local symbols, a function may be there and have no name.
    let mut has_locals = false;
    let mut functions = 0;
    for symbol in table.iter().skip(1) {
        if symbol.st_shndx == SHN_UNDEF as usize {
            return false;
        }
        has_locals |= symbol.st_bind() == STB_LOCAL;
        functions += usize::from(symbol.st_type() == STT_FUNC);
    }
    has_locals && functions == kernels
}

fn code_by_name(object: &[u8]) -> Result<FxHashMap<&[u8], Option<&[u8]>>, Problem> {
    let elf = Elf::parse(object)?;
    let is_code = |kind: u8| kind == STT_FUNC || kind == STT_LOOS;
    let mut functions = elf.symbols(Table::Dynamic, is_code)?;
    if functions.is_empty() {
        functions = elf.symbols(Table::Full, is_code)?;
    }
    let mut by_name = FxHashMap::default();
    let mut end = usize::MAX;
    // A function ends no later than where the next begins. Aliases begin together.
    for aliases in functions.chunk_by(|a, b| a.contents.as_ptr() == b.contents.as_ptr()).rev() {
        let rest = aliases[0].contents;
        let start = rest.as_ptr().addr();
        let code = &rest[..rest.len().min(end - start)];
        for alias in aliases {
            by_name.entry(alias.name).and_modify(|known| *known = None).or_insert(Some(code));
        }
        end = start;
    }
    Ok(by_name)
}
