//! What a function's instructions call. A callee counts as known only if every path to the call agrees on it.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::listing::Statement;
use super::registers::{RETURN_ADDRESS, Registers, Value, scalars};
use super::syntax::split_name;

/// After this many visits nothing is taken as known in a block, so that time stays linear.
const MOST_VISITS: u32 = 16;

pub struct CallSite<'a> {
    /// `None` for a call through a pointer.
    pub callee: Option<&'a str>,
    pub is_tail: bool,
    /// The operands of the `.loc` before it.
    pub position: Option<&'a str>,
}

#[derive(Default)]
struct BasicBlock<'a> {
    statements: &'a [Statement<'a>],
    jumps_to: Option<&'a str>,
    falls_through: bool,
}

/// In the order of the text.
pub fn call_sites<'a>(statements: &'a [Statement<'a>]) -> Vec<CallSite<'a>> {
    if !statements.iter().any(may_call) {
        return Vec::new();
    }
    let (blocks, labels) = basic_blocks(statements);
    let mut sites = Vec::new();
    let mut position = None;
    for (block, registers) in blocks.iter().zip(entry_states(&blocks, &labels)) {
        let mut registers = registers.unwrap_or_default();
        for statement in block.statements {
            if let Statement::Position(operands) = *statement {
                position = Some(operands);
            }
            let Statement::Instruction(mnemonic, operands) = *statement else { continue };
            let is_tail = is_jump(mnemonic);
            if may_call(statement) && !(is_tail && block.jumps_to.is_some()) {
                let destination = operands.rsplit(',').next().unwrap_or_default().trim_ascii();
                let value = registers.get(destination);
                let callee = match value {
                    Some(Value::Address(name)) => Some(name),
                    // `s_call` names its callee.
                    _ => Some(destination).filter(|_| mnemonic.starts_with("s_call")),
                };
                if !(is_tail && value == Some(Value::ReturnAddress)) {
                    sites.push(CallSite { callee, is_tail, position });
                }
            }
            registers.step(mnemonic, operands);
        }
    }
    sites
}

fn may_call(statement: &Statement<'_>) -> bool {
    let Statement::Instruction(mnemonic, operands) = *statement else { return false };
    let returns = || scalars(operands).is_some_and(|(first, _)| first == RETURN_ADDRESS);
    matches!(mnemonic, "s_swappc_b64" | "s_swap_pc_i64" | "s_call_b64" | "s_call_i64")
        || (is_jump(mnemonic) && !returns())
}

fn is_jump(mnemonic: &str) -> bool {
    matches!(mnemonic, "s_setpc_b64" | "s_set_pc_i64")
}

/// The blocks, and the block that each label starts.
fn basic_blocks<'a>(statements: &'a [Statement<'a>]) -> (Vec<BasicBlock<'a>>, FxHashMap<&'a str, usize>) {
    let (mut blocks, mut labels) = (Vec::new(), FxHashMap::default());
    let (mut start, mut far_label) = (0, None);
    for (index, statement) in statements.iter().enumerate() {
        let (jumps_to, falls_through) = match *statement {
            Statement::Label(name) => {
                labels.insert(name, blocks.len() + 1);
                (None, true)
            }
            Statement::Position(_) => continue,
            Statement::Instruction(mnemonic, operands) => match mnemonic {
                "s_endpgm" => (None, false),
                "s_branch" => (Some(operands), false),
                "s_add_pc_i64" => (far_destination(mnemonic, operands), false),
                _ if mnemonic.starts_with("s_cbranch") => (Some(operands), true),
                _ if is_jump(mnemonic) => (far_label.take(), false),
                _ => {
                    far_label = far_destination(mnemonic, operands).or(far_label);
                    continue;
                }
            },
        };
        blocks.push(BasicBlock { statements: &statements[start..=index], jumps_to, falls_through });
        start = index + 1;
    }
    blocks.push(BasicBlock { statements: &statements[start..], ..BasicBlock::default() });
    (blocks, labels)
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

/// What is known at the start of each block. `None` if nothing reaches it.
fn entry_states<'a>(
    blocks: &[BasicBlock<'a>],
    labels: &FxHashMap<&str, usize>,
) -> Vec<Option<Registers<'a>>> {
    let mut states = vec![None; blocks.len()];
    states[0] = Some(Registers::on_entry());
    let mut visits = vec![0; blocks.len()];
    let mut pending = BTreeSet::from([0]);
    while let Some(index) = pending.pop_first() {
        let (block, mut registers) = (&blocks[index], states[index].clone().unwrap_or_default());
        visits[index] += 1;
        for statement in block.statements {
            if let Statement::Instruction(mnemonic, operands) = *statement {
                registers.step(mnemonic, operands);
            }
        }
        let jump = block.jumps_to.and_then(|label| labels.get(label).copied());
        for next in jump.into_iter().chain(block.falls_through.then_some(index + 1)) {
            let changed = match &mut states[next] {
                Some(known) if visits[next] >= MOST_VISITS => known.meet(&Registers::default()),
                Some(known) => known.meet(&registers),
                unreached => unreached.replace(registers.clone()).is_none(),
            };
            pending.extend(changed.then_some(next));
        }
    }
    states
}
