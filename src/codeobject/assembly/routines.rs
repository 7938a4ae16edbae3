//! Gives a function's instructions and the symbols that they name made-up addresses, as machine code has real ones.

use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::listing::{Listing, Statement};
use super::syntax::{integer, split_name};
use crate::codeobject::HIP_MARK;
use crate::codeobject::cfg::{Cfg, Placed};
use crate::codeobject::flow::{MOST_BYTES_BEFORE, Memory, Routine, Setting};
use crate::codeobject::inspect::LineTable;
use crate::codeobject::instruction::{Address, Issued, Kind, Operand, Parser, RETURN_ADDRESS, STACK_POINTER};
use crate::program::Linkage;
use crate::support::problem::Problem;

/// The size of each scalar instruction between reading the program counter and adding to it.
const INSTRUCTION_BYTES: Address = 4;
/// Between instructions, and between symbols.
pub const SPACING: Address = 8;
/// Each function's instructions lie from 0 on. Then come the tables, the slots of the offset table, and the symbols.
const FIRST_TABLE: Address = 1 << 30;
const FIRST_SLOT: Address = 1 << 31;
const FIRST_SYMBOL: Address = 3 << 30;

pub struct Symbols<'a> {
    listing: &'a Listing<'a>,
    parser: Parser,
    /// By its text, since code repeats itself.
    parsed: FxHashMap<(&'a str, &'a str), Issued>,
    names: IndexSet<&'a str, FxBuildHasher>,
    tables: FxHashMap<&'a str, Address>,
    pub memory: Memory,
    /// The words of tables that hold a number.
    pub numbers: FxHashSet<Address>,
}

/// One function, as it was read.
pub struct Code {
    pub routine: Routine,
    /// `None` if its branches could not be followed.
    pub cfg: Option<Cfg>,
    pub lines: LineTable,
}

impl<'a> Symbols<'a> {
    pub fn new(listing: &'a Listing<'a>) -> Self {
        let memory = Memory { got: FIRST_SLOT..FIRST_SYMBOL, ..Memory::default() };
        let mut symbols = Self {
            listing,
            parser: Parser::default(),
            parsed: FxHashMap::default(),
            names: IndexSet::default(),
            tables: FxHashMap::default(),
            memory,
            numbers: FxHashSet::default(),
        };
        symbols.lay_out_tables(listing);
        symbols
    }

    /// Far enough apart that a base before one table is never within reach of another.
    fn lay_out_tables(&mut self, listing: &Listing<'a>) {
        // HIP puts `__constant__` variables with the constants, although `hipMemcpyToSymbol` sets them.
        let is_hip = listing.variables.iter().any(|variable| variable.name.starts_with(HIP_MARK));
        let is_fixed = |name| match listing.linkage.get(name) {
            None => true,
            Some(linkage) => !is_hip && *linkage != Linkage::Replaceable,
        };
        let mut start = FIRST_TABLE;
        for table in listing.variables.iter().filter(|table| table.is_constant && table.holds_symbols()) {
            let end = start.saturating_add(table.bytes).saturating_add(2 * MOST_BYTES_BEFORE);
            if end >= FIRST_SLOT || !is_fixed(table.name) {
                continue;
            }
            self.tables.insert(table.name, start);
            self.memory.variables.insert(start, table.bytes);
            for &(offset, symbol) in &table.contents {
                match symbol {
                    Some(name) => {
                        let address = self.address(name.strip_suffix("$local").unwrap_or(name), false);
                        self.memory.pointers.insert(start + offset, address);
                    }
                    None => drop(self.numbers.insert(start + offset)),
                }
            }
            start = end.next_multiple_of(SPACING);
        }
        self.memory.constant.push(FIRST_TABLE..FIRST_SLOT);
    }

    pub fn name(&self, address: Address) -> Option<&'a str> {
        let offset = address.checked_sub(FIRST_SYMBOL).filter(|offset| offset % SPACING == 0)?;
        self.names.get_index((offset / SPACING) as usize).copied()
    }

    pub fn read(&mut self, statements: &[Statement<'a>], is_kernel: bool, stack_scale: u32) -> Code {
        let mut lines = LineTable::default();
        let mut cfg = match self.place(statements, &mut lines).and_then(Cfg::new) {
            Ok(cfg) => cfg,
            Err(cause) => {
                return Code {
                    routine: Routine { obstacle: Some(cause.message), ..Routine::default() },
                    cfg: None,
                    lines,
                };
            }
        };
        let mut routine = Routine::read(&cfg, is_kernel, Setting { memory: &self.memory, stack_scale });
        // A kernel that is written by hand has its own ways to jump.
        if is_kernel && !cfg.instructions().any(follows_calling_convention) {
            routine = Routine { taken: routine.taken, uses_lds: routine.uses_lds, ..Routine::default() };
        }
        // The trap that `place` added is no part of the function.
        if let Some(last) = cfg.blocks.last_mut() {
            last.instructions.pop();
        }
        Code { routine, cfg: Some(cfg), lines }
    }

    fn place(&mut self, statements: &[Statement<'a>], lines: &mut LineTable) -> Result<Vec<Placed>, Problem> {
        let labels = labels(statements)?;
        let mut placed = Vec::new();
        let mut address = 0;
        let mut banks = 0;
        let mut far_label = None;
        let mut counter_read_at = 0;
        // Nothing returns from beyond the last instruction, where a label may still lie.
        for &statement in statements.iter().chain([&Statement::Instruction("s_trap", "2")]) {
            let (mnemonic, operands) = match statement {
                Statement::Instruction(mnemonic, operands) => (mnemonic, operands),
                Statement::Position(operands, comment) => {
                    lines.push(address, self.listing.places(operands, comment));
                    continue;
                }
                Statement::Label(_) | Statement::SpillMark => continue,
            };
            let parsed = self.parsed.entry((mnemonic, operands));
            let mut issued = parsed.or_insert_with(|| self.parser.parse(mnemonic, operands)).clone();
            let kind = issued.first.kind;
            let next = address + SPACING;
            far_label = far_destination(mnemonic, operands).or(far_label);
            let label = match kind {
                Kind::Branch | Kind::BranchIf(_) => Some(split_name(operands).0),
                Kind::Jump => far_label.take(),
                _ => None,
            };
            let target = label.and_then(|label| labels.get(label).copied());
            if let (Some(label), None) = (label, target) {
                return Err(Problem::input(format!("`{label}` is no label of its own")));
            }
            if kind == Kind::CallRelative {
                let callee = operands.rsplit(',').next().unwrap_or_default().trim_ascii();
                let callee = self.address(split_name(callee).0, false);
                Rc::make_mut(&mut issued.first).offset = callee.wrapping_sub(next) as i32;
            } else if let Some((name, is_slot, addend)) = symbol_in(operands) {
                let mut symbol = self.address(name, is_slot);
                if !is_slot && self.tables.contains_key(name) {
                    // The addend also makes up for the distance from the program counter to this literal.
                    let distance = (address - counter_read_at) / SPACING * INSTRUCTION_BYTES;
                    symbol = symbol.wrapping_add(addend).wrapping_sub(distance);
                }
                let instruction = Rc::make_mut(&mut issued.first);
                instruction.kind = Kind::Add;
                instruction.sources = [Operand::Address(symbol), Operand::Absent, Operand::Absent];
            } else if kind == Kind::GetPc {
                counter_read_at = address;
            }
            Placed::push(&mut placed, issued, address..next, target, &mut banks);
            address = next;
        }
        Ok(placed)
    }

    /// That of the symbol, or of its slot in the offset table.
    fn address(&mut self, name: &'a str, is_slot: bool) -> Address {
        let offset =
            (self.names.insert_full(name).0 as Address).wrapping_mul(SPACING) % (FIRST_SYMBOL - FIRST_SLOT);
        let address = self.tables.get(name).copied().unwrap_or(FIRST_SYMBOL + offset);
        self.memory.pointers.insert(FIRST_SLOT + offset, address);
        if is_slot { FIRST_SLOT + offset } else { address }
    }
}

fn follows_calling_convention(placed: &Placed) -> bool {
    placed
        .instruction
        .results
        .iter()
        .any(|result| [RETURN_ADDRESS, STACK_POINTER].contains(&result.registers().start))
}

fn labels<'a>(statements: &[Statement<'a>]) -> Result<FxHashMap<&'a str, Address>, Problem> {
    if statements.len() >= (FIRST_TABLE / SPACING) as usize {
        return Err(Problem::input("it has too many instructions"));
    }
    let mut labels = FxHashMap::default();
    let mut address = 0;
    for statement in statements {
        match *statement {
            Statement::Label(name) => drop(labels.insert(name, address)),
            Statement::Instruction(..) => address += SPACING,
            Statement::Position(..) | Statement::SpillMark => {}
        }
    }
    Ok(labels)
}

/// A branch too far for one instruction adds `there-here` to the program counter, or subtracts `here-there`.
fn far_destination<'a>(mnemonic: &str, operands: &'a str) -> Option<&'a str> {
    let is_subtracted = mnemonic.starts_with("s_sub");
    if !is_subtracted && !mnemonic.starts_with("s_add") {
        return None;
    }
    let (left, right) = operands.rsplit([' ', ',']).next()?.split_once('-')?;
    let label = split_name(if is_subtracted { right } else { left }.trim_start_matches('(')).0;
    label.trim_start_matches(".L").starts_with("BB").then_some(label)
}

/// The symbol in an operand such as `f@rel32@lo+4`, whether that is its slot, as in `f@gotpcrel+4`, and the addend.
fn symbol_in(operands: &str) -> Option<(&str, bool, u32)> {
    let last = operands.find('"').or_else(|| operands.rfind([' ', ',', '(']).map(|at| at + 1))?;
    let (name, rest) = split_name(&operands[last..]);
    let relocation = rest.strip_prefix('@').filter(|relocation| !relocation.contains("@hi"))?;
    let addend = relocation.find(['+', '-']).and_then(|at| {
        let magnitude = integer(split_name(&relocation[at + 1..]).0)?;
        Some(if relocation[at..].starts_with('-') { magnitude.wrapping_neg() } else { magnitude })
    });
    Some((
        name.strip_suffix("$local").unwrap_or(name),
        relocation.starts_with("got"),
        addend.unwrap_or(0) as u32,
    ))
}
