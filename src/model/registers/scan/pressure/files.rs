//! Which values live in vector registers: those that differ between lanes, and those that only the vector unit computes.
//!
//! Upstream: `UniformityAnalysis`, `AMDGPUAnnotateUniformValues` and `SIFixSGPRCopies`.

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::File;
use super::memory;
use crate::ir::facts::flow::Flow;
use crate::ir::llvm::ir::{Opcode, Shape, Value};
use crate::model::uniformity::{Origin, origin};
use crate::target::address_space::{CONSTANT, GLOBAL};

/// Each includes those before it. A value that has none is scalar.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Spread {
    UniformInVector,
    Divergent,
}

pub struct Files<'m>(FxHashMap<Value<'m>, Spread>);

impl<'m> Files<'m> {
    pub fn of(function: Value<'m>, flow: &Flow<'m>, has_scalar_floats: bool) -> Self {
        let mut search = Search {
            flow,
            spreads: FxHashMap::default(),
            pending: Vec::new(),
            split: vec![false; flow.blocks.len()],
        };
        let overwritten = memory::overwritten_loads(function, flow);
        for value in function.parameters().chain(function.instructions()) {
            if !value.is(Opcode::Phi) && origin(value) == Origin::Divergent {
                search.raise(value, Spread::Divergent);
            } else if needs_vector_unit(value, &overwritten, has_scalar_floats) {
                search.raise(value, Spread::UniformInVector);
            }
        }
        search.run();
        Self(search.spreads)
    }

    pub fn file(&self, value: Value<'m>) -> File {
        if self.0.contains_key(&value) { File::Vector } else { File::Scalar }
    }

    pub fn is_divergent(&self, value: Value<'m>) -> bool {
        self.0.get(&value) == Some(&Spread::Divergent)
    }
}

fn needs_vector_unit<'m>(
    value: Value<'m>,
    overwritten: &FxHashSet<Value<'m>>,
    has_scalar_floats: bool,
) -> bool {
    use Opcode::*;
    let is_float = || match value.ty().shape() {
        Shape::Vector { element, .. } => element.shape() == Shape::Float,
        shape => shape == Shape::Float,
    };
    match value.opcode() {
        Some(Load) => {
            let space = value.operand(0).and_then(|pointer| pointer.ty().address_space());
            !matches!(space, Some(GLOBAL | CONSTANT))
                || !value.is_simple_access()
                || overwritten.contains(&value)
        }
        Some(FAdd | FSub | FMul | FPToUI | FPToSI | UIToFP | SIToFP | FPTrunc | FPExt) => {
            !has_scalar_floats || value.operands().chain([value]).any(|value| value.ty().is_double())
        }
        Some(FDiv | FRem) => true,
        Some(Call) => is_float() && origin(value) == Origin::Operands,
        _ => false,
    }
}

struct Search<'a, 'm> {
    flow: &'a Flow<'m>,
    spreads: FxHashMap<Value<'m>, Spread>,
    pending: Vec<(Value<'m>, Spread)>,
    /// By block, whether lanes can reach it by different paths.
    split: Vec<bool>,
}

impl<'m> Search<'_, 'm> {
    fn raise(&mut self, value: Value<'m>, spread: Spread) {
        if self.spreads.get(&value) < Some(&spread) {
            self.spreads.insert(value, spread);
            self.pending.push((value, spread));
        }
    }

    fn run(&mut self) {
        while let Some((value, spread)) = self.pending.pop() {
            // A uniform condition is scalar, whichever unit computed it.
            if spread == Spread::UniformInVector && value.ty().integer_bits() == 1 {
                continue;
            }
            for user in value.users() {
                match user.opcode() {
                    Some(Opcode::Br | Opcode::Switch) if spread == Spread::Divergent => {
                        self.split_after(self.flow.block_of(user));
                    }
                    Some(Opcode::Call) if origin(user) == Origin::Uniform => {}
                    _ => self.raise(user, spread),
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
                phis.for_each(|phi| self.raise(phi, Spread::Divergent));
            }
            if is_new && Some(block) != meeting {
                pending.extend(&flow.successors[block]);
            }
        }
    }
}
