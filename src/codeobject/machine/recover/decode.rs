//! The instructions of one function, found by following its branches from the entry.
//!
//! Padding and data are never decoded, since LLVM's disassembler can crash on them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Disassembler;
use super::image::Image;
use crate::codeobject::flow::{Address, Instruction, Kind, Placed, Setting, State, Value};
use crate::codeobject::machine::opcodes;
use crate::support::problem::Problem;

/// A long branch computes its target within this many instructions.
const LONG_BRANCH_LENGTH: usize = 10;
const REMEMBERED_INSTRUCTIONS: usize = 1 << 18;

type Operations = (Instruction, Option<Instruction>);

/// A disassembler that remembers its answers, since it is slow and code repeats itself.
pub struct Decoder {
    disassembler: Box<dyn Disassembler>,
    /// By encoding, for instructions of one and of two words.
    known: FxHashMap<(u8, u64), Operations>,
}

impl Decoder {
    pub fn new(disassembler: Box<dyn Disassembler>) -> Self {
        Self { disassembler, known: FxHashMap::default() }
    }

    /// The instruction that `code` starts with, as it is printed.
    pub fn text(&mut self, code: &[u8]) -> Option<String> {
        let mut print = |code: &[u8]| Some(self.disassembler.decode(code)?.1.trim().to_owned());
        print(code).or_else(|| print(&opcodes::respell_comparison(code)?))
    }

    fn decode(&mut self, code: &[u8]) -> Option<(u32, Operations)> {
        let key = |size: usize| match size {
            4 => Some((4, u32::from_le_bytes(*code.first_chunk()?).into())),
            8 => Some((8, u64::from_le_bytes(*code.first_chunk()?))),
            _ => None,
        };
        if let Some(known) =
            [4, 8].into_iter().find_map(|size| Some((size as u32, *self.known.get(&key(size)?)?)))
        {
            return Some(known);
        }
        let mut parse = |code: &[u8]| {
            let (size, text) = self.disassembler.decode(code)?;
            let (mnemonic, operands) = text.trim().split_once(' ').unwrap_or((text.trim(), ""));
            Some((size, Instruction::parse(mnemonic, operands)))
        };
        let (size, operations) = parse(code).or_else(|| parse(&opcodes::respell_comparison(code)?))?;
        if let Some(key) = key(size).filter(|_| self.known.len() < REMEMBERED_INSTRUCTIONS) {
            self.known.insert(key, operations);
        }
        Some((size as u32, operations))
    }
}

/// In address order, so the entry is first. `is_entry` tells where other functions start.
pub fn instructions(
    image: &Image<'_>,
    extent: &Range<Address>,
    decoder: &mut Decoder,
    setting: Setting<'_>,
    is_entry: impl Fn(Address) -> bool,
) -> Result<Vec<Placed>, Problem> {
    // Each run is decoded in one go, and ends where control leaves or another run begins.
    let mut runs: BTreeMap<Address, Vec<Placed>> = BTreeMap::new();
    let mut pending = BTreeSet::from([extent.start]);
    while let Some(start) = pending.pop_first() {
        if runs
            .range(..=start)
            .next_back()
            .and_then(|(_, run)| run.last())
            .is_some_and(|last| start < last.next)
        {
            continue;
        }
        let end = runs.range(start..).next().map_or(extent.end, |(&next, _)| next);
        let run = decode_run(image, start..end, decoder, setting, |target| {
            extent.contains(&target) && !is_entry(target)
        })?;
        for placed in &run {
            let Some(target) = placed.target else { continue };
            if !extent.contains(&target) {
                return Err(Problem::input(format!(
                    "the branch at {:#x} leaves the function",
                    placed.address
                )));
            }

            pending.insert(target);
        }
        runs.insert(start, run);
    }

    Ok(runs.into_values().flatten().collect())
}

fn decode_run(
    image: &Image<'_>,
    range: Range<Address>,
    decoder: &mut Decoder,
    setting: Setting<'_>,
    is_local: impl Fn(Address) -> bool,
) -> Result<Vec<Placed>, Problem> {
    let mut run: Vec<Placed> = Vec::new();
    let mut address = range.start;
    // The compiler resets the banks before it branches.
    let mut banks = 0;
    while address < range.end && run.last().is_none_or(Placed::falls_through) {
        let code = image.code(address);
        // With no symbol to say so, a function can end here, before the next or before a linker's zeros.
        let has_ended = match run.last().map(|last| last.instruction.kind) {
            Some(Kind::Trap) => !is_local(address) || code.starts_with(&[0; 8]),
            Some(Kind::Call) => code.starts_with(&[0; 8]),
            _ => false,
        };
        if has_ended {
            break;
        }
        let undecodable = || Problem::input(format!("LLVM cannot decode the instruction at {address:#x}"));
        let (size, (instruction, paired)) = decoder.decode(code).ok_or_else(undecodable)?;
        let next = address + size;
        let target = match instruction.kind {
            Kind::Branch | Kind::BranchIf(_) => Some(next.wrapping_add_signed(instruction.offset)),
            Kind::Jump => computed_target(&run, &instruction, setting).filter(|&target| is_local(target)),
            _ => None,
        };
        Placed::push(&mut run, (instruction, paired), address..next, target, &mut banks);
        address = next;
    }
    Ok(run)
}

/// Where a jump goes, if the instructions just before it say so.
fn computed_target(before: &[Placed], jump: &Instruction, setting: Setting<'_>) -> Option<Address> {
    let mut state = State::default();
    for placed in &before[before.len().saturating_sub(LONG_BRANCH_LENGTH)..] {
        state.step(&placed.instruction, placed.next, setting);
    }
    match state.value(jump.sources[0])? {
        Value::Address(target) => Some(target),
        _ => None,
    }
}
