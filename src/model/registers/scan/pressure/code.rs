//! A function as a sketch of its machine code: steps that read and write single 32-bit registers.
//!
//! Upstream: a `MachineFunction` in SSA form, with nothing but what liveness and scheduling look at.

use std::ops::Range;

use super::hoisting::Hoisted;
use crate::ir::llvm::ir::Value;
use crate::model::registers::convention::STRIPE;

/// A virtual register of 32 bits.
pub type Register = u32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum File {
    Vector,
    Scalar,
}

/// What keeps a step in its place.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    None,
    /// Accesses with different numbers cannot overlap.
    Load(usize),
    Store(usize),
    /// No access to memory passes it.
    Fence,
    /// Nothing passes it.
    Wall,
}

pub struct Step<'m> {
    pub source: Value<'m>,
    pub writes: Range<Register>,
    /// A range of [`Code::operands`].
    pub reads: Range<usize>,
    pub effect: Effect,
    /// The vector registers that it needs only while it runs.
    pub temporaries: u32,
}

#[derive(Default, Clone)]
pub struct Block {
    /// A range of [`Code::steps`].
    pub steps: Range<usize>,
    /// What the phis of its successors take from it, each with the phi's own register.
    pub handed_on: Vec<(Register, Register)>,
    /// Out of the loop that it is in. These have no registers of their own here.
    pub hoisted: Hoisted,
}

#[derive(Default)]
pub struct Code<'m> {
    /// By the block numbers of the function's `Flow`.
    pub blocks: Vec<Block>,
    pub steps: Vec<Step<'m>>,
    pub operands: Vec<Register>,
    /// By register.
    pub files: Vec<File>,
    /// By register, the block that writes it.
    pub homes: Vec<u32>,
    /// The runs of registers that must be neighbours, and are longer than any run of callee-saved ones. In order.
    pub wide_tuples: Vec<Range<Register>>,
}

impl Code<'_> {
    pub fn reads(&self, step: &Step<'_>) -> &[Register] {
        &self.operands[step.reads.clone()]
    }

    pub fn is_vector(&self, register: Register) -> bool {
        self.files[register as usize] == File::Vector
    }

    pub fn new_registers(&mut self, count: u32, file: File, block: usize) -> Range<Register> {
        let first = self.files.len() as Register;
        self.files.resize((first + count) as usize, file);
        self.homes.resize(self.files.len(), block as u32);
        first..first + count
    }

    /// These registers must be neighbours.
    pub fn note_tuple(&mut self, registers: Range<Register>) {
        if registers.len() > STRIPE as usize {
            self.wide_tuples.push(registers);
        }
    }

    /// By register, whether anything that stays depends on it. Folding an offset can leave an addition unused.
    pub fn needed_registers(&self) -> Vec<bool> {
        let mut writers = vec![None; self.files.len()];
        for step in &self.steps {
            step.writes.clone().for_each(|register| writers[register as usize] = Some(step));
        }
        let merged = self.blocks.iter().flat_map(|block| &block.handed_on);
        let merged = crate::support::graph::successors(
            self.files.len(),
            merged.map(|&(value, phi)| (phi as usize, value as usize)),
        );
        let roots = self.steps.iter().filter(|step| step.must_stay()).flat_map(|step| self.reads(step));
        crate::support::graph::reached(self.files.len(), roots.map(|&root| root as usize), |register| {
            let reads = writers[register].map_or(&[][..], |step| self.reads(step));
            reads.iter().map(|&read| read as usize).chain(merged[register].iter().copied())
        })
    }
}

impl Step<'_> {
    pub fn must_stay(&self) -> bool {
        !matches!(self.effect, Effect::None | Effect::Load(_))
    }

    pub fn is_needed(&self, needed: &[bool]) -> bool {
        self.must_stay() || self.writes.clone().any(|register| needed[register as usize])
    }
}
