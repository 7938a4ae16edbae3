//! Where one function touches scratch, and how many registers it holds. Assembly and machine code share this.
//!
//! [`flow`](super::flow) gives the blocks. Its instructions keep only the operands that calls depend on, so here each
//! is read again from its text.

mod effects;
mod liveness;
mod loops;
mod registers;
mod slots;
mod stack;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use indexmap::IndexMap;
use loops::Loops;

use super::flow::{self, Address, Placed};
use crate::program::{Inspection, LinePressure, Location, ScratchAccess};
use crate::support::problem::Problem;

/// One instruction, as it is printed.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub mnemonic: &'a str,
    pub operands: &'a str,
    /// Whether the compiler's comment calls it a spill or a reload. `None` if there are no comments.
    pub is_marked_spill: Option<bool>,
}

/// What a reader knows about a function's instructions.
pub trait Code {
    /// `None` for the second operation of a pair, which the first one's text includes.
    fn text(&self, address: Address) -> Option<Text<'_>>;
    fn location(&self, address: Address) -> Option<Location>;
    /// The line of the function itself, for an instruction that was inlined.
    fn inlined_at(&self, address: Address) -> Option<Location>;
    fn offset(&self, address: Address) -> Option<u32>;
}

pub struct Subject<'a> {
    pub is_kernel: bool,
    /// What the stack pointer moves by for one byte of each lane.
    pub stack_scale: u32,
    /// How many registers a kernel's metadata says that it spills.
    pub stated_spills: Option<u32>,
    /// The bytes of its frame that debug information gives to variables.
    pub variables: &'a [Range<i64>],
    pub wants_pressure: bool,
}

#[derive(Clone, Copy)]
struct Line<'a> {
    address: Address,
    text: Text<'a>,
}

struct Block<'a> {
    lines: Vec<Line<'a>>,
    successors: Vec<usize>,
}

pub fn inspect(placed: Vec<Placed>, code: &dyn Code, subject: &Subject<'_>) -> Result<Inspection, Problem> {
    let read = |block: flow::Block| {
        let line = |placed: &Placed| Some(Line { address: placed.address, text: code.text(placed.address)? });
        Block { lines: block.instructions.iter().filter_map(line).collect(), successors: block.successors }
    };
    let blocks: Vec<Block<'_>> = flow::split(placed)?.into_iter().map(read).collect();
    let pressure = subject.wants_pressure.then(|| pressure(&blocks, code, subject.is_kernel)).flatten();
    Ok(Inspection { accesses: accesses(&blocks, code, subject), pressure })
}

fn accesses(blocks: &[Block<'_>], code: &dyn Code, subject: &Subject<'_>) -> Vec<ScratchAccess> {
    let found = stack::accesses(blocks, subject);
    if found.is_empty() {
        return Vec::new();
    }
    let loops = Loops::of(blocks);
    let mut nearest = Nearest { blocks, code, loops: &loops, placed: None };
    let mut groups: IndexMap<_, ScratchAccess> = IndexMap::new();
    for (access, kind) in found.iter().zip(slots::kinds(&found, subject)) {
        let (address, loop_depth) =
            (blocks[access.block].lines[access.position].address, loops.depths[access.block]);
        let location = code.location(address);
        let neighbour = location.is_none().then(|| nearest.to(access.block, address)).flatten();
        let near = neighbour.and_then(|address| code.location(address));
        // With no line at all, each loop is a place of its own.
        let unplaced_loop = (location.is_none() && near.is_none()).then_some(loops.innermost[access.block]);
        let key = (location.clone(), near.clone(), unplaced_loop, loop_depth, kind);
        let group = groups.entry(key).or_insert_with(|| ScratchAccess {
            location,
            near,
            inlined_at: code.inlined_at(neighbour.unwrap_or(address)),
            offset: code.offset(address),
            loop_depth,
            kind,
            loads: 0,
            stores: 0,
            stored_registers: 0,
        });
        if access.is_store {
            group.stores += 1;
            group.stored_registers += access.words;
        } else {
            group.loads += 1;
        }
    }
    let mut accesses: Vec<_> = groups.into_values().collect();
    accesses.sort_by_key(|access| Reverse((access.loop_depth, access.loads + access.stores)));
    accesses
}

/// Finds a line for an instruction that has none.
struct Nearest<'a> {
    blocks: &'a [Block<'a>],
    code: &'a dyn Code,
    loops: &'a Loops,
    /// The instructions that have one, by their innermost loop. Listed when first needed.
    placed: Option<BTreeMap<Option<usize>, Vec<Address>>>,
}

impl Nearest<'_> {
    fn to(&mut self, block: usize, address: Address) -> Option<Address> {
        let placed = self.placed.get_or_insert_with(|| {
            let mut placed: BTreeMap<_, Vec<_>> = BTreeMap::new();
            for (block, &innermost) in self.blocks.iter().zip(&self.loops.innermost) {
                let addresses = block.lines.iter().map(|line| line.address);
                placed
                    .entry(innermost)
                    .or_default()
                    .extend(addresses.filter(|&at| self.code.location(at).is_some()));
            }
            placed
        });
        let candidates = placed.get(&self.loops.innermost[block])?;
        let after = candidates.partition_point(|&candidate| candidate < address);
        let around = &candidates[after.saturating_sub(1)..candidates.len().min(after + 1)];
        around.iter().copied().min_by_key(|candidate| candidate.abs_diff(address))
    }
}

fn pressure(blocks: &[Block<'_>], code: &dyn Code, is_kernel: bool) -> Option<Vec<LinePressure>> {
    let mut by_line: BTreeMap<Option<Location>, u32> = BTreeMap::new();
    for (address, live) in liveness::live_registers(blocks, is_kernel)? {
        let most = by_line.entry(code.location(address).as_ref().map(Location::whole_line)).or_default();
        *most = live.max(*most);
    }
    Some(by_line.into_iter().map(|(location, live_vgprs)| LinePressure { location, live_vgprs }).collect())
}
