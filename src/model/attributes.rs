//! The attributes that the AMDGPU attributor infers: some flow from kernels down, some from leaves up.
//!
//! Upstream: `AMDGPUAttributor`.

use super::inputs::Scans;
use super::lds;
use super::subtarget::Subtarget;
use crate::program::{Attributes, Callee, Function, Linkage, Program, Targets};
use crate::support::graph::{reached, spread};
use crate::target::attribute::*;
use crate::target::{AgprAttribute, Agprs, Attributor, Codegen, MAX_BLOCK_SIZE};

/// ABI: the work-group sizes of a function that states none.
const ANY_SIZE: (u32, u32) = (1, MAX_BLOCK_SIZE);
/// ABI: an instruction can name this many.
const MOST_AGPRS: u32 = 256;
/// Upstream: the pessimistic state. A function whose body is not known may need any number of anything.
const UNKNOWN: u32 = u32::MAX;

/// The attributes that the functions reach instruction selection with, by function id: what the
/// attributor leaves, less what LDS lowering takes away again.
pub fn final_attributes(program: &Program, codegen: &Codegen) -> Vec<Attributes> {
    let mut attributes = Inference { program, codegen }.run();
    let kernels = lds::allocate(program, &Scans::of_unchanged(program), codegen.release());
    let revoking = kernels.iter().filter(|lds| lds.revokes_no_kernel_id).map(|lds| lds.kernel.0);
    let callees = |caller: usize| program.functions[caller].direct_callees().map(|callee| callee.0);
    for (attributes, is_revoked) in
        attributes.iter_mut().zip(reached(program.functions.len(), revoking, callees))
    {
        if is_revoked {
            attributes.remove(NO_LDS_KERNEL_ID);
        }
    }
    attributes
}

/// By function id, whether callers must pass it the work-item ID.
pub fn needs_work_item_id(program: &Program, codegen: &Codegen) -> Vec<bool> {
    let disclaims = |function: &Function| {
        ["x", "y", "z"]
            .iter()
            .all(|axis| function.attribute(&format!("amdgpu-no-workitem-id-{axis}")).is_some())
    };
    let release = codegen.release();
    if release.attributor == Attributor::InOpt
        || !(codegen.optimizes() || release.infers_arguments_unoptimized)
    {
        return program.functions.iter().map(|function| !disclaims(function)).collect();
    }
    let reads = |function: &Function| function.ir.calls_intrinsic("llvm.amdgcn.workitem.id").into();
    let needs = Inference { program, codegen }.needs("amdgpu-no-workitem-id-x", reads);
    needs.into_iter().map(|need| need > 0).collect()
}

struct Inference<'a> {
    program: &'a Program,
    codegen: &'a Codegen,
}

impl Inference<'_> {
    fn run(&self) -> Vec<Attributes> {
        let release = self.codegen.release();
        let mut inferred = vec![Attributes::new(); self.program.functions.len()];
        if release.attributor == Attributor::None {
            return inferred;
        }
        let mut record = |name: &str, values: Vec<Option<String>>| {
            for ((attributes, value), function) in
                inferred.iter_mut().zip(values).zip(&self.program.functions)
            {
                let may_change =
                    self.is_amendable(function) || (name == UNIFORM_GROUPS && !function.ir.is_unoptimized);
                let value = match value {
                    Some(value) if may_change => Some(value),
                    _ => function.attribute(name).map(str::to_owned),
                };
                attributes.extend(value.map(|value| (name.to_owned(), value)));
            }
        };
        let flag = |needs: Vec<u32>| needs.into_iter().map(|need| (need == 0).then(String::new)).collect();

        let sizes = self.work_group_sizes().into_iter();
        record(
            WORK_GROUP_SIZE,
            sizes
                .map(|range| {
                    range.filter(|&range| range != ANY_SIZE).map(|(least, most)| format!("{least},{most}"))
                })
                .collect(),
        );
        record(
            UNIFORM_GROUPS,
            self.uniformity().into_iter().map(|is_uniform| Some(is_uniform.to_string())).collect(),
        );
        if release.infers_no_flat_scratch_init {
            record(
                NO_FLAT_SCRATCH_INIT,
                flag(self.needs(NO_FLAT_SCRATCH_INIT, |function| function.ir.casts_private_to_flat.into())),
            );
        }
        if release.infers_no_lds_kernel_id {
            let reads_id =
                |function: &Function| function.ir.calls_intrinsic("llvm.amdgcn.lds.kernel.id").into();
            record(NO_LDS_KERNEL_ID, flag(self.needs(NO_LDS_KERNEL_ID, reads_id)));
        }
        let agprs = |name| self.needs(name, |function| function.ir.agprs_needed.min(MOST_AGPRS));
        let count = |name, most: u32| {
            agprs(name).into_iter().map(|need| (need <= most).then(|| need.to_string())).collect()
        };
        match release.agpr_attribute {
            AgprAttribute::NoAgpr => record(NO_AGPR, flag(agprs(NO_AGPR))),
            AgprAttribute::AllocZero => record(AGPR_ALLOC, count(AGPR_ALLOC, 0)),
            AgprAttribute::AllocCount if self.codegen.hardware().agprs == Agprs::Unified => {
                record(AGPR_ALLOC, count(AGPR_ALLOC, UNKNOWN - 1))
            }
            AgprAttribute::AllocCount | AgprAttribute::None => {}
        }
        inferred
    }

    fn is_amendable(&self, function: &Function) -> bool {
        let is_final = function.is_kernel || matches!(function.linkage, Linkage::External | Linkage::Local);
        function.is_defined
            && !function.ir.is_unoptimized
            && (is_final || !self.codegen.release().attributor_skips_replaceable)
    }

    /// The most that each function or anything it calls needs. `claim` states a need, and is then final.
    fn needs(&self, claim: &str, own: impl Fn(&Function) -> u32) -> Vec<u32> {
        let functions = &self.program.functions;
        let claimed = |function: &Function| {
            let value = function.attribute(claim)?;
            Some(value.split(',').next()?.parse().unwrap_or(0))
        };
        let is_opaque = |function: &Function| !self.is_amendable(function) || function.ir.has_opaque_call;
        let fixed = |function: &Function| claimed(function).or(is_opaque(function).then_some(UNKNOWN));
        let mut needs: Vec<u32> =
            functions.iter().map(|function| fixed(function).unwrap_or_else(|| own(function))).collect();
        let mut edges = Vec::new();
        for (caller, function) in
            functions.iter().enumerate().filter(|(_, function)| fixed(function).is_none())
        {
            for call in &function.calls {
                match &call.callee {
                    Callee::Indirect { targets: Targets::All(all), .. } => {
                        edges.extend(all.iter().map(|id| (caller, id.0)))
                    }
                    _ => edges.extend(call.direct_callee().map(|callee| (caller, callee.0))),
                }
            }
        }
        spread(&mut needs, edges, u32::max);
        needs
    }

    /// The edges from each function whose callers are all known, to those callers.
    fn to_callers(&self, is_open: impl Fn(&Function) -> bool) -> Vec<(usize, usize)> {
        let functions = &self.program.functions;
        let edges = self
            .program
            .direct_calls()
            .filter(|&(_, callee)| has_known_callers(&functions[callee]) && is_open(&functions[callee]));
        edges.map(|(caller, callee)| (callee, caller)).collect()
    }

    fn uniformity(&self) -> Vec<bool> {
        let start = |function: &Function| {
            if function.is_kernel {
                matches!(function.attribute(UNIFORM_GROUPS), Some("true" | ""))
            } else {
                has_known_callers(function)
            }
        };
        let mut is_uniform: Vec<bool> = self.program.functions.iter().map(start).collect();
        spread(&mut is_uniform, self.to_callers(|_| true), |one, other| one && other);
        is_uniform
    }

    /// The smallest range that covers each function's callers. `None` for one that nothing calls.
    fn work_group_sizes(&self) -> Vec<Option<(u32, u32)>> {
        let own = |function: &Function| Subtarget::of(function, self.codegen).work_group_sizes();
        let keeps_own = |function: &Function| {
            self.codegen.release().keeps_own_work_group_size && own(function) != ANY_SIZE
        };
        let start = |function: &Function| {
            (!has_known_callers(function) || keeps_own(function)).then(|| own(function))
        };
        let mut ranges: Vec<_> = self.program.functions.iter().map(start).collect();
        let cover = |one: Option<(u32, u32)>, other: Option<(u32, u32)>| {
            one.into_iter().chain(other).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
        };
        spread(&mut ranges, self.to_callers(|function| !keeps_own(function)), cover);
        // Where its own range is not simply kept, it still bounds what the callers give.
        let bound = |(range, function): (Option<(u32, u32)>, &Function)| {
            let (least, most) = own(function);
            range.map(|range| (range.0.max(least), range.1.min(most))).filter(|(least, most)| least <= most)
        };
        ranges.into_iter().zip(&self.program.functions).map(bound).collect()
    }
}

fn has_known_callers(function: &Function) -> bool {
    function.linkage == Linkage::Local
        && !(function.is_kernel || function.address_taken || function.ir.is_retained)
}
