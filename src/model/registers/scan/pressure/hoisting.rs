//! What is made once before a loop, and is then live in all of it.
//!
//! Upstream: `MachineLICM`, which hoists out of the outermost loop, and `SIInstrInfo::isReMaterializableImpl`.
//!
//! It hoists every move of a constant, trusting the register allocator to repeat the move where registers are short.
//! But the allocator can only repeat a register that one instruction writes, and a 64-bit constant takes two.

use rustc_hash::FxHashSet;

use crate::ir::facts::flow::Flow;
use crate::ir::llvm::ir::Value;

/// The words that are hoisted out of one loop.
#[derive(Default, Clone, Copy)]
pub struct Hoisted {
    /// Vector registers that spill if they do not fit.
    pub kept: u32,
    /// Vector registers that are only taken where there is room.
    pub optional: u32,
    pub scalar: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Invariant {
    VectorConstant,
    ScalarConstant,
    /// A uniform value in vector registers. Such a copy stays in the loop if pressure is high.
    Copy,
    /// What an integer division computes from the divisor alone.
    Reciprocal,
}

pub struct Loops<'a, 'm> {
    flow: &'a Flow<'m>,
    /// By block, the number of its outermost loop.
    outermost: Vec<Option<usize>>,
    hoisted: Vec<Hoisted>,
    seen: FxHashSet<(usize, Invariant, Value<'m>)>,
}

impl<'a, 'm> Loops<'a, 'm> {
    pub fn of(flow: &'a Flow<'m>) -> Self {
        let hoisted = vec![Hoisted::default(); flow.blocks.len()];
        Self { flow, outermost: flow.outermost_loops(), hoisted, seen: FxHashSet::default() }
    }

    pub fn contains(&self, block: usize) -> bool {
        self.outermost[block].is_some()
    }

    /// Counts what `block` makes of `value`, once for its loop, unless the value changes there.
    pub fn hoist(&mut self, block: usize, kind: Invariant, value: Value<'m>, words: u32) {
        let Some(number) = self.outermost[block] else { return };
        let changes = value.is_instruction() && self.outermost[self.flow.block_of(value)] == Some(number);
        if changes || !self.seen.insert((number, kind, value)) {
            return;
        }
        let hoisted = &mut self.hoisted[number];
        let count = match kind {
            Invariant::VectorConstant if words > 1 => &mut hoisted.kept,
            Invariant::Reciprocal => &mut hoisted.kept,
            Invariant::VectorConstant | Invariant::Copy => &mut hoisted.optional,
            Invariant::ScalarConstant => &mut hoisted.scalar,
        };
        *count = count.saturating_add(words);
    }

    pub fn live_in(&self, block: usize) -> Hoisted {
        self.outermost[block].map_or_else(Hoisted::default, |number| self.hoisted[number])
    }
}
