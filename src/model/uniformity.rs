//! Whether a value is the same in all lanes, judged from its operands alone. Phis are taken to differ.
//!
//! Upstream: `UniformityAnalysis`, with `GCNTTIImpl::isSourceOfDivergence` and `isAlwaysUniform`.

use rustc_hash::FxHashSet;

use crate::ir::llvm::ir::{AttributeSlot, Opcode, Value};
use crate::target::address_space::{FLAT, PRIVATE};

/// Limit: a value that depends on more than this many others is taken to differ.
const MOST_OPERANDS: usize = 256;

#[derive(PartialEq, Eq)]
pub enum Origin {
    Uniform,
    Divergent,
    /// As uniform as its operands.
    Operands,
}

pub fn is_uniform(value: Value<'_>) -> bool {
    let mut pending = vec![value];
    let mut seen = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if value.is_constant() || !seen.insert(value) {
            continue;
        }
        match origin(value) {
            Origin::Uniform => {}
            Origin::Operands if seen.len() < MOST_OPERANDS => pending.extend(value.operands()),
            _ => return false,
        }
    }
    true
}

/// Judges all values of a function, which are shown to it in order.
#[derive(Default)]
pub struct UniformValues<'m>(FxHashSet<Value<'m>>);

impl<'m> UniformValues<'m> {
    pub fn judge(&mut self, value: Value<'m>) -> bool {
        let is_uniform = match origin(value) {
            Origin::Uniform => true,
            Origin::Divergent => false,
            Origin::Operands => {
                value.operands().all(|operand| operand.is_constant() || self.0.contains(&operand))
            }
        };
        is_uniform && self.0.insert(value)
    }
}

pub fn origin(value: Value<'_>) -> Origin {
    /// Upstream: the common intrinsics that are sources of divergence.
    const PER_LANE: [&str; 9] = [
        "amdgcn.workitem.id",
        "amdgcn.mbcnt",
        "amdgcn.ds.",
        "amdgcn.mfma",
        "amdgcn.smfmac",
        "amdgcn.wmma",
        "amdgcn.swmmac",
        "amdgcn.update.dpp",
        "amdgcn.permlane",
    ];
    /// Upstream: those that are always uniform.
    const PER_WAVE: [&str; 3] = ["amdgcn.readfirstlane", "amdgcn.readlane", "amdgcn.ballot"];
    let is_scalar = |(function, position): (Value<'_>, usize)| {
        function.is_kernel() || function.has_at(AttributeSlot::Parameter(position), "inreg")
    };
    match value.opcode() {
        None if value.parameter_of().is_some_and(is_scalar) => Origin::Uniform,
        Some(Opcode::Alloca) => Origin::Uniform,
        Some(Opcode::Load) => match value.operand(0).and_then(|pointer| pointer.ty().address_space()) {
            Some(FLAT | PRIVATE) => Origin::Divergent,
            _ => Origin::Operands,
        },
        Some(Opcode::Call) if value.is_intrinsic_among(&PER_WAVE) => Origin::Uniform,
        Some(Opcode::Call) if value.intrinsic().is_some() && !value.is_intrinsic_among(&PER_LANE) => {
            Origin::Operands
        }
        Some(Opcode::Call | Opcode::Invoke) => match value.callee().and_then(Value::assembly) {
            Some((_, constraints)) if has_only_scalar_results(&constraints) => Origin::Uniform,
            _ => Origin::Divergent,
        },
        None | Some(Opcode::AtomicRMW | Opcode::AtomicCmpXchg | Opcode::Phi) => Origin::Divergent,
        Some(_) => Origin::Operands,
    }
}

fn has_only_scalar_results(constraints: &str) -> bool {
    let results = constraints.split(',').filter_map(|constraint| constraint.strip_prefix('='));
    let mut files = results.map(|result| result.trim_start_matches(['&', '{'])).peekable();
    files.peek().is_some() && files.all(|file| file.starts_with('s'))
}
