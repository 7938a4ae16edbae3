//! What a function's instructions call.
//!
//! A callee's address is built in scalar registers, and may be copied, parked in a lane of a vector
//! register and spilled with it before the call. It counts as known only if every path agrees on it.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::listing::Statement;
use super::syntax::{integer, split_name};

/// The low half of the register pair that holds the return address.
const RETURN_ADDRESS: u32 = 30;
/// The addresses followed at once, and the visits to each block, are bounded so that time stays linear.
const MOST_ADDRESSES: usize = 512;
const MOST_VISITS: u32 = 16;

pub struct CallSite<'a> {
    /// `None` for a call through a pointer.
    pub callee: Option<&'a str>,
    pub is_tail: bool,
    /// The operands of the `.loc` before it.
    pub position: Option<&'a str>,
}

/// A register file, vector register or stack slot, and a register or lane within it.
type Cell<'a> = (&'a str, u32);
const SCALARS: &str = "s";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Value<'a> {
    Address(&'a str),
    /// Where the symbol's address can be loaded from.
    TableEntry(&'a str),
    ReturnAddress,
}

type State<'a> = BTreeMap<Cell<'a>, Value<'a>>;

#[derive(Default)]
struct BasicBlock<'a> {
    statements: &'a [Statement<'a>],
    jumps_to: Option<&'a str>,
    falls_through: bool,
}

pub fn is_call(mnemonic: &str) -> bool {
    matches!(mnemonic, "s_swappc_b64" | "s_swap_pc_i64" | "s_call_b64" | "s_call_i64")
}

fn is_jump(mnemonic: &str) -> bool {
    matches!(mnemonic, "s_setpc_b64" | "s_set_pc_i64")
}

/// The symbol whose address an instruction starts to build, and whether that goes through the GOT.
pub fn symbol_in(operands: &str) -> Option<(&str, bool)> {
    let (before, relocation) = operands.rsplit_once('@')?;
    let (before, relocation) =
        before.rsplit_once('@').filter(|_| relocation.starts_with("lo")).unwrap_or((before, relocation));
    let start = before.find('"').or_else(|| before.rfind([' ', ',', '(']).map(|at| at + 1))?;
    let name = split_name(&before[start..]).0;
    let is_high_half = relocation.starts_with("hi");
    (!is_high_half).then(|| (name.strip_suffix("$local").unwrap_or(name), relocation.starts_with("got")))
}

/// In the order of the text.
pub fn call_sites<'a>(statements: &'a [Statement<'a>]) -> Vec<CallSite<'a>> {
    let may_call = |statement: &Statement<'_>| match *statement {
        Statement::Instruction(mnemonic, operands) => {
            is_call(mnemonic) || (is_jump(mnemonic) && !returns(operands))
        }
        _ => false,
    };
    if !statements.iter().any(may_call) {
        return Vec::new();
    }
    let (blocks, labels) = basic_blocks(statements);
    let mut sites = Vec::new();
    let mut position = None;
    for (block, state) in blocks.iter().zip(entry_states(&blocks, &labels)) {
        let mut state = state.unwrap_or_default();
        for statement in block.statements {
            match *statement {
                Statement::Position(operands) => position = Some(operands),
                Statement::Instruction(mnemonic, operands) => {
                    let is_tail = is_jump(mnemonic);
                    if may_call(statement) && !(is_tail && block.jumps_to.is_some()) {
                        let last = operands.rsplit(',').next().unwrap_or_default().trim_ascii();
                        match scalars(last).map(|(first, _)| state.get(&(SCALARS, first))) {
                            Some(Some(Value::ReturnAddress)) if is_tail => {}
                            Some(Some(&Value::Address(name))) => {
                                sites.push(CallSite { callee: Some(name), is_tail, position })
                            }
                            Some(_) => sites.push(CallSite { callee: None, is_tail, position }),
                            None => sites.push(CallSite { callee: Some(last), is_tail, position }),
                        }
                    }
                    step(&mut state, mnemonic, operands);
                }
                Statement::Label(_) => {}
            }
        }
    }
    sites
}

fn returns(operands: &str) -> bool {
    scalars(operands).is_some_and(|(first, _)| first == RETURN_ADDRESS)
}

/// The blocks, and the block that each label starts.
fn basic_blocks<'a>(statements: &'a [Statement<'a>]) -> (Vec<BasicBlock<'a>>, FxHashMap<&'a str, usize>) {
    let (mut blocks, mut labels) = (Vec::new(), FxHashMap::default());
    let (mut start, mut far_label) = (0, None);
    let block_label = |operands: &'a str| {
        let name = split_name(operands.rsplit([' ', ',']).next()?.trim_start_matches('(')).0;
        name.trim_start_matches(".L").starts_with("BB").then_some(name)
    };
    for (index, statement) in statements.iter().enumerate() {
        let (jumps_to, falls_through) = match *statement {
            Statement::Label(name) => {
                labels.insert(name, blocks.len() + 1);
                (None, true)
            }
            Statement::Instruction("s_branch", label) => (Some(label), false),
            Statement::Instruction("s_endpgm", _) => (None, false),
            Statement::Instruction("s_add_pc_i64", distance) => (block_label(distance), false),
            Statement::Instruction(mnemonic, label) if mnemonic.starts_with("s_cbranch") => {
                (Some(label), true)
            }
            // A branch too far for one instruction adds a label's distance to the program counter.
            Statement::Instruction(mnemonic, _) if is_jump(mnemonic) => (far_label.take(), false),
            Statement::Instruction(mnemonic, operands)
                if mnemonic.starts_with("s_add") || mnemonic.starts_with("s_sub") =>
            {
                let subtracted =
                    || block_label(operands.rsplit_once('-')?.1).filter(|_| mnemonic.starts_with("s_sub"));
                far_label = subtracted()
                    .or_else(|| block_label(operands).filter(|_| !operands.contains('@')))
                    .or(far_label);
                continue;
            }
            _ => continue,
        };
        blocks.push(BasicBlock { statements: &statements[start..=index], jumps_to, falls_through });
        start = index + 1;
    }
    blocks.push(BasicBlock { statements: &statements[start..], ..BasicBlock::default() });
    (blocks, labels)
}

/// What is known at the start of each block. `None` if nothing reaches it.
fn entry_states<'a>(blocks: &[BasicBlock<'a>], labels: &FxHashMap<&str, usize>) -> Vec<Option<State<'a>>> {
    let mut states = vec![None; blocks.len()];
    states[0] = Some(State::from([((SCALARS, RETURN_ADDRESS), Value::ReturnAddress)]));
    let mut visits = vec![0; blocks.len()];
    let mut pending = BTreeSet::from([0]);
    while let Some(index) = pending.pop_first() {
        let (block, mut state) = (&blocks[index], states[index].clone().unwrap_or_default());
        visits[index] += 1;
        for statement in block.statements {
            if let Statement::Instruction(mnemonic, operands) = *statement {
                step(&mut state, mnemonic, operands);
            }
        }
        let jump = block.jumps_to.and_then(|label| labels.get(label).copied());
        for next in jump.into_iter().chain(block.falls_through.then_some(index + 1)) {
            let before = states[next].as_ref().map(State::len);
            let known = states[next].get_or_insert_with(|| state.clone());
            known.retain(|cell, value| state.get(cell) == Some(value));
            if before != Some(known.len()) {
                known.retain(|_, _| visits[next] < MOST_VISITS);
                pending.insert(next);
            }
        }
    }
    states
}

/// Applies one instruction. Only the low half of an address is followed.
fn step<'a>(state: &mut State<'a>, mnemonic: &str, operands: &'a str) {
    let mut each = operands.splitn(3, ',').map(str::trim_ascii);
    let [first, second, third] = [(); 3].map(|()| each.next().unwrap_or_default());
    let scalar = |operand| state.get(&(SCALARS, scalars(operand)?.0)).copied();
    let lane = || integer(third).and_then(|lane| u32::try_from(lane).ok());
    let Some((low, high)) = scalars(first) else {
        let is = |start| mnemonic.starts_with(start);
        let is_stack = is("buffer_") || is("scratch_");
        // A stack slot is named by the operands that address it.
        let slot = || third.strip_suffix(" th:TH_LOAD_LU").unwrap_or(third).trim_end_matches(" nv");
        match mnemonic {
            "v_writelane_b32" => lane()
                .map(|lane| ((first, lane), scalar(second)))
                .into_iter()
                .for_each(|(cell, value)| set(state, cell, value)),
            _ if is("v_accvgpr_") || is("v_mov_b32") => copy_lanes(state, first, second),
            _ if is_stack && mnemonic.contains("_load_") => copy_lanes(state, first, slot()),
            _ if is_stack && mnemonic.contains("_store_") => {
                copy_lanes(state, slot(), if is("buffer_") { first } else { second })
            }
            _ => {}
        }
        return;
    };
    let value = match mnemonic {
        _ if ["s_cmp", "s_bitcmp", "s_store"].iter().any(|start| mnemonic.starts_with(start)) => return,
        "s_mov_b32" | "s_mov_b64" if !operands.contains('@') => scalar(second),
        "v_readlane_b32" => lane().and_then(|lane| state.get(&(second, lane)).copied()),
        _ if mnemonic.starts_with("s_load_") => match scalar(second) {
            Some(Value::TableEntry(name)) => Some(Value::Address(name)),
            _ => None,
        },
        _ => symbol_in(operands)
            .map(|(name, in_table)| if in_table { Value::TableEntry(name) } else { Value::Address(name) }),
    };
    for register in low..=high {
        set(state, (SCALARS, register), value.filter(|_| register == low));
    }
}

fn set<'a>(state: &mut State<'a>, cell: Cell<'a>, value: Option<Value<'a>>) {
    state.remove(&cell);
    state.extend(value.filter(|_| state.len() < MOST_ADDRESSES).map(|value| (cell, value)));
}

fn copy_lanes<'a>(state: &mut State<'a>, to: &'a str, from: &'a str) {
    let lanes =
        |holder| state.range((holder, 0)..=(holder, u32::MAX)).map(|(&(_, lane), &value)| (lane, value));
    let cleared = lanes(to).map(|(lane, _)| (lane, None));
    let changes: Vec<_> = cleared.chain(lanes(from).map(|(lane, value)| (lane, Some(value)))).collect();
    for (lane, value) in changes {
        set(state, (to, lane), value);
    }
}

/// The first and last register of `s4` or `s[4:7]`.
fn scalars(operand: &str) -> Option<(u32, u32)> {
    let numbers = operand.strip_prefix('s')?.trim_start_matches('[').trim_end_matches(']');
    let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
    Some((first.parse::<u8>().ok()?.into(), last.parse::<u8>().ok()?.into()))
}
