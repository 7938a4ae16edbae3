//! The instructions of one function, found by following its branches from the entry.
//!
//! Padding and data are never decoded, since LLVM's disassembler can crash on them.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::image::Image;
use super::kernels::Mode;
use crate::codeobject::cfg::{Cfg, Placed};
use crate::codeobject::flow::{Setting, State, Value};
use crate::codeobject::instruction::{Address, Instruction, Issued, Kind, Parser};
use crate::codeobject::machine::opcodes;
use crate::support::problem::Problem;
use crate::target::Target;

/// A long branch computes its target within this many instructions.
const LONG_BRANCH_LENGTH: usize = 10;
const REMEMBERED_INSTRUCTIONS: usize = 1 << 18;

pub trait Disassembler {
    /// The length and text of the instruction that `code` starts with.
    fn decode(&mut self, code: &[u8]) -> Option<(usize, &str)>;
}

/// Makes a disassembler for a processor and a wave size.
pub type Open = dyn Fn(&str, u32) -> Result<Box<dyn Disassembler>, Problem>;

/// The code of one object, decoded as it is needed.
pub struct Code<'a> {
    pub image: &'a Image<'a>,
    target: &'a Target,
    open: &'a Open,
    /// By wave size.
    decoders: FxHashMap<u32, Decoder>,
    /// What call recovery has decoded, by entry and wave size, for inspection to take.
    pub decoded: FxHashMap<(Address, u32), Cfg>,
}

impl<'a> Code<'a> {
    pub fn new(image: &'a Image<'a>, target: &'a Target, open: &'a Open) -> Self {
        Self { image, target, open, decoders: FxHashMap::default(), decoded: FxHashMap::default() }
    }

    /// The function that starts `extent`. `is_entry` tells where other functions start.
    pub fn decode(
        &mut self,
        extent: &Range<Address>,
        mode: Mode,
        is_entry: impl Fn(Address) -> bool,
    ) -> Result<Cfg, Problem> {
        let decoder = match self.decoders.entry(mode.wave_size) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(Decoder {
                disassembler: (self.open)(&self.target.processor, mode.wave_size)?,
                parser: Parser::default(),
                known: FxHashMap::default(),
            }),
        };
        let setting = Setting { memory: &self.image.memory, stack_scale: mode.stack_scale };
        Cfg::new(instructions(self.image, extent, decoder, setting, is_entry)?)
    }
}

/// A disassembler that remembers its answers, since it is slow and code repeats itself.
struct Decoder {
    disassembler: Box<dyn Disassembler>,
    parser: Parser,
    /// By length and encoding, for instructions of up to three words.
    known: FxHashMap<[u32; 4], Issued>,
}

impl Decoder {
    fn decode(&mut self, code: &[u8]) -> Option<(u32, Issued)> {
        for size in [4, 8, 12] {
            if let Some(known) = encoding(code, size).and_then(|key| self.known.get(&key)) {
                return Some((size as u32, known.clone()));
            }
        }
        let (size, issued) = self.parse(code).or_else(|| self.parse(&opcodes::respell_comparison(code)?))?;
        if self.known.len() < REMEMBERED_INSTRUCTIONS {
            self.known.extend(encoding(code, size).map(|key| (key, issued.clone())));
        }
        Some((size as u32, issued))
    }

    fn parse(&mut self, code: &[u8]) -> Option<(usize, Issued)> {
        let (size, text) = self.disassembler.decode(code)?;
        let text = text.trim_ascii();
        let (mnemonic, operands) = text.split_once(' ').unwrap_or((text, ""));
        Some((size, self.parser.parse(mnemonic, operands)))
    }
}

fn encoding(code: &[u8], size: usize) -> Option<[u32; 4]> {
    let mut key = [size as u32, 0, 0, 0];
    for (slot, &word) in key.get_mut(1..=size / 4)?.iter_mut().zip(code.get(..size)?.as_chunks().0) {
        *slot = u32::from_le_bytes(word);
    }
    Some(key)
}

/// In address order, so the entry is first.
fn instructions(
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
        let (size, issued) = decoder.decode(code).ok_or_else(undecodable)?;
        let next = address + size;
        let target = match issued.first.kind {
            Kind::Branch | Kind::BranchIf(_) => Some(next.wrapping_add_signed(issued.first.offset)),
            Kind::Jump => computed_target(&run, &issued.first, setting).filter(|&target| is_local(target)),
            _ => None,
        };
        Placed::push(&mut run, issued, address..next, target, &mut banks);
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
