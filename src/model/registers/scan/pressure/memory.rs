//! Which accesses to memory may overlap.
//!
//! Upstream: `BasicAA` and `AMDGPUAliasAnalysis`, as far as they tell whole objects apart.

use std::iter::successors;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::facts::flow::Flow;
use crate::ir::llvm::ir::{AttributeSlot, Opcode, Value};
use crate::support::graph;
use crate::target::address_space::{FLAT, GLOBAL};

/// Limit: how many offsets, casts and phis are looked through.
const DEPTH: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Region<'m> {
    /// Nothing else points into it.
    Object(Value<'m>),
    Space(u32),
}

impl<'m> Region<'m> {
    pub fn of(pointer: Value<'m>) -> Self {
        let inner = |value: &Value<'m>| match value.opcode()? {
            Opcode::GetElementPtr | Opcode::BitCast | Opcode::AddrSpaceCast | Opcode::Phi => value.operand(0),
            _ => None,
        };
        let object = successors(Some(pointer), inner).take(DEPTH).last().unwrap_or(pointer);
        let is_restricted = |(function, position): (Value<'_>, usize)| {
            function.has_at(AttributeSlot::Parameter(position), "noalias")
        };
        if object.is(Opcode::Alloca)
            || object.is_variable()
            || object.parameter_of().is_some_and(is_restricted)
        {
            return Self::Object(object);
        }
        Self::Space(pointer.ty().address_space().filter(|&space| space != FLAT).unwrap_or(GLOBAL))
    }
}

/// Numbers regions from 0, as they are met.
#[derive(Default)]
pub struct Regions<'m>(FxHashMap<Region<'m>, usize>);

impl<'m> Regions<'m> {
    pub fn number(&mut self, pointer: Value<'m>) -> usize {
        let next = self.0.len();
        *self.0.entry(Region::of(pointer)).or_insert(next)
    }
}

/// The loads from global memory that an earlier store may have changed, which rules the scalar cache out.
pub fn overwritten_loads<'m>(function: Value<'m>, flow: &Flow<'m>) -> FxHashSet<Value<'m>> {
    let is_shared =
        |pointer: Option<Value<'m>>| pointer.is_some_and(|to| Region::of(to) == Region::Space(GLOBAL));
    let overwrites = |step: Value<'m>| match step.opcode() {
        Some(Opcode::Store) => is_shared(step.operand(1)),
        Some(Opcode::AtomicRMW | Opcode::AtomicCmpXchg) => is_shared(step.operand(0)),
        _ => step.is_real_call() && !step.is_pure_call(),
    };
    let writing = (0..flow.blocks.len()).filter(|&block| flow.blocks[block].instructions().any(overwrites));
    let following = |block: usize| flow.successors[block].iter().copied();
    let is_after_store = graph::reached(flow.blocks.len(), writing.flat_map(following), following);

    let mut loads = FxHashSet::default();
    for (block, mut is_overwritten) in flow.blocks.iter().zip(is_after_store) {
        // Any caller may have stored.
        is_overwritten |= !function.is_kernel();
        for step in block.instructions() {
            if is_overwritten && step.is(Opcode::Load) && is_shared(step.operand(0)) {
                loads.insert(step);
            }
            is_overwritten = is_overwritten || overwrites(step);
        }
    }
    loads
}
