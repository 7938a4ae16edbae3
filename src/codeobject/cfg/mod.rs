//! The control-flow graph of one function. Call recovery and inspection both work on it, for assembly and machine code.

mod loops;

use std::ops::Range;
use std::rc::Rc;

pub use loops::Loops;
use rustc_hash::FxHashSet;

use super::instruction::{Address, Instruction, Issued, Kind, MemoryKind, Operand};
use crate::support::graph;
use crate::support::problem::Problem;

/// An instruction at its address. Code repeats itself, so equal instructions are shared.
#[derive(Clone)]
pub struct Placed {
    pub address: Address,
    pub next: Address,
    pub instruction: Rc<Instruction>,
    /// Where it may branch to, within the function.
    pub target: Option<Address>,
}

impl Placed {
    /// Appends what lies at `extent`. `banks` carries the setting of `s_set_vgpr_msb` along.
    pub fn push(
        list: &mut Vec<Self>,
        issued: Issued,
        extent: Range<Address>,
        target: Option<Address>,
        banks: &mut u16,
    ) {
        if let (Kind::SelectBanks, Operand::Constant(setting)) = (issued.first.kind, issued.first.sources[0])
        {
            *banks = setting as u16;
        }
        // The second of a pair takes the second word, to which nothing can branch.
        let instructions = [issued.first].into_iter().chain(issued.second);
        for (address, mut instruction) in extent.clone().step_by(4).zip(instructions) {
            if *banks != 0 {
                Rc::make_mut(&mut instruction).select_banks(*banks);
            }
            list.push(Self { address, next: extent.end, instruction, target });
        }
    }

    pub fn falls_through(&self) -> bool {
        !matches!(self.instruction.kind, Kind::Branch | Kind::Jump | Kind::End)
    }
}

pub struct Block {
    pub instructions: Vec<Placed>,
    /// The target of its branch comes first.
    pub successors: Vec<usize>,
}

pub struct Cfg {
    /// In address order, from the entry on.
    pub blocks: Vec<Block>,
}

impl Cfg {
    /// `instructions` are in address order, from the entry on.
    pub fn new(instructions: Vec<Placed>) -> Result<Self, Problem> {
        let mut leaders = FxHashSet::default();
        for placed in instructions.iter().filter(|placed| placed.target.is_some() || !placed.falls_through())
        {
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
        for Block { instructions, successors } in &mut blocks {
            let Some(last) = instructions.last() else { continue };
            if let Some(target) = last.target {
                successors.push(starts.binary_search(&target).map_err(|_| {
                    Problem::input(format!("the branch at {:#x} lands inside an instruction", last.address))
                })?);
            }
            // After a call that never returns, a function may simply end.
            if last.falls_through() {
                successors.extend(starts.binary_search(&last.next));
            }
        }
        Ok(Self { blocks })
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Placed> {
        self.blocks.iter().flat_map(|block| &block.instructions)
    }

    pub fn uses_lds(&self) -> bool {
        self.instructions().any(|placed| placed.instruction.memory == Some(MemoryKind::Lds))
    }

    /// By block.
    pub fn successors(&self) -> Vec<Vec<usize>> {
        self.blocks.iter().map(|block| block.successors.clone()).collect()
    }

    /// By block.
    pub fn predecessors(&self) -> Vec<Vec<usize>> {
        graph::successors(self.blocks.len(), self.edges().map(|(from, to)| (to, from)))
    }

    /// For each block, whether it can run again. Unlike [`Loops`], this takes in cycles with several entries.
    pub fn on_cycles(&self) -> Vec<bool> {
        graph::on_cycles(self.blocks.len(), self.edges())
    }

    /// For each block, whether every way on from it ends in a trap or a call that does not return.
    pub fn cold_blocks(&self) -> Vec<bool> {
        let mut predecessors = vec![Vec::new(); self.blocks.len()];
        let mut returning = Vec::new();
        let mut failing = Vec::new();
        for (index, block) in self.blocks.iter().enumerate() {
            let mut kinds = block.instructions.iter().map(|placed| placed.instruction.kind);
            if kinds.clone().any(|kind| kind == Kind::Trap) {
                failing.push(index);
            } else if !block.successors.is_empty() {
                block.successors.iter().for_each(|&successor| predecessors[successor].push(index));
            } else if matches!(kinds.next_back(), Some(Kind::Jump | Kind::End)) {
                returning.push(index);
            } else {
                failing.push(index);
            }
        }
        let [returns, fails] = [returning, failing]
            .map(|ends| graph::reached(self.blocks.len(), ends, |block| predecessors[block].iter().copied()));
        returns.into_iter().zip(fails).map(|(returns, fails)| fails && !returns).collect()
    }

    fn edges(&self) -> impl Iterator<Item = graph::Edge> {
        graph::edges(self.blocks.iter().map(|block| &block.successors))
    }
}
