//! The basic blocks of one function.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::instruction::{Instruction, Kind};
use super::memory::Address;
use crate::support::problem::Problem;

#[derive(Clone, Copy)]
pub struct Placed {
    pub address: Address,
    pub next: Address,
    pub instruction: Instruction,
    /// Where it may branch to, within the function.
    pub target: Option<Address>,
}

impl Placed {
    /// Appends what [`Instruction::parse`] gave. `banks` carries the setting of `s_set_vgpr_msb` along.
    pub fn push(
        list: &mut Vec<Self>,
        (first, second): (Instruction, Option<Instruction>),
        Range { start: address, end: next }: Range<Address>,
        target: Option<Address>,
        banks: &mut u16,
    ) {
        if first.kind == Kind::SelectBanks {
            *banks = first.offset as u16;
        }
        list.push(Self { address, next, instruction: first.in_banks(*banks), target });
        // The second of a pair takes the second word, to which nothing can branch.
        list.extend(second.map(|second| Self {
            address: address + 4,
            next,
            instruction: second.in_banks(*banks),
            target,
        }));
    }

    pub fn falls_through(&self) -> bool {
        !matches!(self.instruction.kind, Kind::Branch | Kind::Jump | Kind::End)
    }
}

pub struct Block {
    pub instructions: Vec<Placed>,
    pub successors: Vec<usize>,
}

/// `instructions` are in address order, from the entry on, and so are the blocks.
pub fn split(instructions: Vec<Placed>) -> Result<Vec<Block>, Problem> {
    let mut leaders = FxHashSet::default();
    for placed in instructions.iter().filter(|placed| placed.target.is_some() || !placed.falls_through()) {
        leaders.extend(placed.target.into_iter().chain([placed.next]));
    }
    let mut blocks: Vec<Block> = Vec::new();
    for placed in instructions {
        match blocks.last_mut() {
            Some(block) if !leaders.contains(&placed.address) => block.instructions.push(placed),
            _ => blocks.push(Block { instructions: vec![placed], successors: Vec::new() }),
        }
    }
    let starts: Vec<Address> = blocks.iter().map(|block| block.instructions[0].address).collect();
    for block in &mut blocks {
        let Some(&last) = block.instructions.last() else { continue };
        if let Some(target) = last.target {
            let misaligned =
                |_| Problem::input(format!("the branch at {:#x} lands inside an instruction", last.address));
            block.successors.push(starts.binary_search(&target).map_err(misaligned)?);
        }
        // After a call that never returns, a function may simply end.
        block.successors.extend(starts.binary_search(&last.next).ok().filter(|_| last.falls_through()));
    }
    Ok(blocks)
}
