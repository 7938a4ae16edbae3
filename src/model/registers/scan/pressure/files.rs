//! Which values live in vector registers: those that differ between lanes, and those that only the vector unit computes.
//!
//! Upstream: `UniformityAnalysis`, `AMDGPUAnnotateUniformValues` and `SIFixSGPRCopies`.

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::File;
use super::machine::Machine;
use super::memory;
use crate::ir::facts::flow::Flow;
use crate::ir::llvm::ir::{Layout, Opcode, Shape, Value};
use crate::model::uniformity::{Origin, origin};
use crate::target::WORD;
use crate::target::address_space::{CONSTANT, GLOBAL};

/// Each includes those before it. A value that has none is scalar.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    UniformInVector,
    Divergent,
}

pub struct Files<'m>(FxHashMap<Value<'m>, Level>);

impl<'m> Files<'m> {
    pub fn of(layout: &Layout<'m>, function: Value<'m>, flow: &Flow<'m>, machine: &Machine) -> Self {
        let mut search = Search {
            flow,
            levels: FxHashMap::default(),
            pending: Vec::new(),
            split: vec![false; flow.blocks.len()],
        };
        let overwritten = memory::overwritten_loads(function, flow);
        for value in function.parameters().chain(function.instructions()) {
            if !value.is(Opcode::Phi) && origin(value) == Origin::Divergent {
                search.raise(value, Level::Divergent);
            } else if needs_vector_unit(layout, value, &overwritten, machine) {
                search.raise(value, Level::UniformInVector);
            }
        }
        search.run();
        Self(search.levels)
    }

    pub fn file(&self, value: Value<'m>) -> File {
        if self.0.contains_key(&value) { File::Vector } else { File::Scalar }
    }

    pub fn is_divergent(&self, value: Value<'m>) -> bool {
        self.0.get(&value) == Some(&Level::Divergent)
    }
}

fn needs_vector_unit<'m>(
    layout: &Layout<'m>,
    value: Value<'m>,
    overwritten: &FxHashSet<Value<'m>>,
    machine: &Machine,
) -> bool {
    use Opcode::*;
    match value.opcode() {
        Some(Load) => {
            let space = value.operand(0).and_then(|pointer| pointer.ty().address_space());
            let is_narrow = value.alignment() < WORD && space == Some(GLOBAL);
            let is_too_narrow =
                is_narrow && !(machine.has_narrow_scalar_loads && layout.bits(value.ty()) < 32);
            is_too_narrow
                || !matches!(space, Some(GLOBAL | CONSTANT))
                || !value.is_simple_access()
                || overwritten.contains(&value)
        }
        Some(FAdd | FSub | FMul | FPToUI | FPToSI | UIToFP | SIToFP | FPTrunc | FPExt) => {
            !machine.has_scalar_floats
                || value.operands().chain([value]).any(|value| value.ty().element().is_double())
        }
        Some(FDiv | FRem) => true,
        Some(Call) => value.ty().element().shape() == Shape::Float && origin(value) == Origin::Operands,
        _ => false,
    }
}

struct Search<'a, 'm> {
    flow: &'a Flow<'m>,
    levels: FxHashMap<Value<'m>, Level>,
    pending: Vec<(Value<'m>, Level)>,
    /// By block, whether lanes can reach it by different paths.
    split: Vec<bool>,
}

impl<'m> Search<'_, 'm> {
    fn raise(&mut self, value: Value<'m>, level: Level) {
        if self.levels.get(&value) < Some(&level) {
            self.levels.insert(value, level);
            self.pending.push((value, level));
        }
    }

    fn run(&mut self) {
        while let Some((value, level)) = self.pending.pop() {
            // A uniform condition is scalar, whichever unit computed it.
            if level == Level::UniformInVector && value.ty().integer_bits() == 1 {
                continue;
            }
            for user in value.users() {
                match user.opcode() {
                    Some(Opcode::Br | Opcode::Switch) if level == Level::Divergent => {
                        self.split_after(self.flow.block_of(user));
                    }
                    Some(Opcode::Call) if origin(user) == Origin::Uniform => {}
                    _ => self.raise(user, level),
                }
            }
        }
    }

    /// Lanes that part at a branch differ in each phi up to the block where they all meet again.
    fn split_after(&mut self, branch: usize) {
        let flow = self.flow;
        let meeting = flow.post_dominator(branch);
        let mut pending = flow.successors[branch].clone();
        while let Some(block) = pending.pop() {
            let is_new = !std::mem::replace(&mut self.split[block], true);
            if is_new && flow.is_join(block) {
                let phis = flow.blocks[block].instructions().take_while(|step| step.is(Opcode::Phi));
                phis.for_each(|phi| self.raise(phi, Level::Divergent));
            }
            if is_new && Some(block) != meeting {
                pending.extend(&flow.successors[block]);
            }
        }
    }
}
