//! Gives a function's instructions and the symbols that they name made-up addresses, so that `flow` can read them.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::listing::Statement;
use super::syntax::split_name;
use crate::codeobject::flow::{
    Address, Instruction, Kind, Memory, Operand, Placed, RETURN_ADDRESS, Routine, STACK_POINTER, Setting,
};

/// Between instructions, and between symbols.
const SPACING: Address = 8;
/// Each function's instructions lie from 0 on. Then come the slots of the offset table, then the symbols.
const FIRST_SLOT: Address = 1 << 31;
const FIRST_SYMBOL: Address = 3 << 30;

pub struct Symbols<'a> {
    names: IndexSet<&'a str, FxBuildHasher>,
    memory: Memory,
}

/// A routine, and the operands of the `.loc` before each of its instructions.
#[derive(Default)]
pub struct Located<'a> {
    pub routine: Routine,
    positions: Vec<Option<&'a str>>,
}

impl<'a> Located<'a> {
    pub fn position(&self, instruction: Address) -> Option<&'a str> {
        *self.positions.get((instruction / SPACING) as usize)?
    }
}

impl<'a> Symbols<'a> {
    pub fn new() -> Self {
        Self {
            names: IndexSet::default(),
            memory: Memory { got: FIRST_SLOT..FIRST_SYMBOL, ..Memory::default() },
        }
    }

    pub fn name(&self, address: Address) -> Option<&'a str> {
        let offset = address.checked_sub(FIRST_SYMBOL).filter(|offset| offset % SPACING == 0)?;
        self.names.get_index((offset / SPACING) as usize).copied()
    }

    pub fn routine(
        &mut self,
        statements: &[Statement<'a>],
        is_kernel: bool,
        stack_scale: u32,
    ) -> Located<'a> {
        let mut positions = Vec::new();
        let routine = self.place(statements, &mut positions).and_then(|instructions| {
            let uses_stack = |placed: &Placed| {
                placed
                    .instruction
                    .results
                    .iter()
                    .any(|result| [RETURN_ADDRESS, STACK_POINTER].contains(&result.registers().start))
            };
            let follows_convention = !is_kernel || instructions.iter().any(uses_stack);
            let routine =
                Routine::read(instructions, is_kernel, Setting { memory: &self.memory, stack_scale })?;
            // A kernel that is written by hand has its own ways to jump.
            Ok(if follows_convention {
                routine
            } else {
                Routine { taken: routine.taken, ..Routine::default() }
            })
        });
        Located {
            routine: routine.unwrap_or_else(|cause| Routine { obstacle: Some(cause), ..Routine::default() }),
            positions,
        }
    }

    fn place(
        &mut self,
        statements: &[Statement<'a>],
        positions: &mut Vec<Option<&'a str>>,
    ) -> Result<Vec<Placed>, String> {
        let labels = labels(statements)?;
        let (mut placed, mut address, mut banks) = (Vec::new(), 0, 0);
        let (mut position, mut far_label) = (None, None);
        // Nothing returns from beyond the last instruction, where a label may still lie.
        for &statement in statements.iter().chain([&Statement::Instruction("s_trap", "2")]) {
            let (mnemonic, operands) = match statement {
                Statement::Instruction(mnemonic, operands) => (mnemonic, operands),
                Statement::Position(operands) => {
                    position = Some(operands);
                    continue;
                }
                Statement::Label(_) => continue,
            };
            let (mut first, second) = Instruction::parse(mnemonic, operands);
            let next = address + SPACING;
            far_label = far_destination(mnemonic, operands).or(far_label);
            let label = match first.kind {
                Kind::Branch | Kind::BranchIf(_) => Some(split_name(operands).0),
                Kind::Jump => far_label.take(),
                _ => None,
            };
            let known =
                |label| labels.get(label).copied().ok_or_else(|| format!("`{label}` is no label of its own"));
            let target = label.map(known).transpose()?;
            if first.kind == Kind::CallRelative {
                let callee = operands.rsplit(',').next().unwrap_or_default().trim_ascii();
                first.offset = self.address(split_name(callee).0, false).wrapping_sub(next) as i32;
            } else if let Some((name, is_slot)) = symbol_in(operands) {
                first.kind = Kind::Add;
                first.sources =
                    [Operand::Address(self.address(name, is_slot)), Operand::Absent, Operand::Absent];
            }
            Placed::push(&mut placed, (first, second), address..next, target, &mut banks);
            positions.push(position);
            address = next;
        }
        Ok(placed)
    }

    /// That of the symbol, or of its slot in the offset table.
    fn address(&mut self, name: &'a str, is_slot: bool) -> Address {
        let offset =
            (self.names.insert_full(name).0 as Address).wrapping_mul(SPACING) % (FIRST_SYMBOL - FIRST_SLOT);
        self.memory.pointers.insert(FIRST_SLOT + offset, FIRST_SYMBOL + offset);
        offset + if is_slot { FIRST_SLOT } else { FIRST_SYMBOL }
    }
}

fn labels<'a>(statements: &[Statement<'a>]) -> Result<FxHashMap<&'a str, Address>, String> {
    if statements.len() >= (FIRST_SLOT / SPACING) as usize {
        return Err("it has too many instructions".into());
    }
    let (mut labels, mut address) = (FxHashMap::default(), 0);
    for statement in statements {
        match *statement {
            Statement::Label(name) => drop(labels.insert(name, address)),
            Statement::Instruction(..) => address += SPACING,
            Statement::Position(_) => {}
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

/// The symbol in an operand such as `f@rel32@lo+4`, and whether that is its slot, as in `f@gotpcrel+4`.
fn symbol_in(operands: &str) -> Option<(&str, bool)> {
    let last = operands.find('"').or_else(|| operands.rfind([' ', ',', '(']).map(|at| at + 1))?;
    let (name, rest) = split_name(&operands[last..]);
    let relocation = rest.strip_prefix('@').filter(|relocation| !relocation.contains("@hi"))?;
    Some((name.strip_suffix("$local").unwrap_or(name), relocation.starts_with("got")))
}
