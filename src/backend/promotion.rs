//! Alloca promotion: which stack objects go to registers, and which to LDS.

use std::cmp::Reverse;

use super::LdsShare;
use super::lds::KernelLds;
use super::subtarget::Subtarget;
use crate::program::{Function, Placement, Program, StackObject, VectorForm, place};
use crate::target::{Codegen, Release, Skill, VectorBudget, WORD};

/// Vectors may take one part in this many of the VGPRs.
const BUDGET_RATIO: u64 = 4;
/// The VGPRs that a function other than a kernel can use without saving any.
const FUNCTION_VGPRS: u32 = 32;

pub fn promote(program: &mut Program, codegen: &Codegen, kernels: &mut [KernelLds]) {
    let mut kernels = kernels.iter_mut().peekable();
    for id in program.ids() {
        let lds = kernels.next_if(|lds| lds.kernel == id);
        let function = &mut program[id];
        if codegen.optimizes() && !function.body.is_unoptimized && !function.objects.is_empty() {
            for (index, placement) in decide(function, codegen, lds) {
                let object = &mut function.objects[index];
                object.placement = placement;
                if let Some(form) =
                    object.usage.as_vector.as_ref().filter(|_| placement == Placement::Removed)
                {
                    function.body.vector_temporaries.extend(&form.temporaries);
                }
            }
        }
    }
}

fn decide(
    function: &Function,
    codegen: &Codegen,
    mut lds: Option<&mut KernelLds>,
) -> Vec<(usize, Placement)> {
    let release = codegen.release();
    let subtarget = Subtarget::of(function, codegen);
    if subtarget.feature("promote-alloca") == Some(false) {
        return Vec::new();
    }
    let static_lds = lds.as_ref().map_or(0, |lds| lds.static_bytes);
    let mut vectors = Vectors::new(function, release, subtarget.vgprs_for_occupancy(static_lds));
    let has_unsized_lds =
        function.body.has_lds_parameter || lds.as_ref().is_some_and(|lds| lds.dynamic_align.is_some());
    let (mut lds_claimed, lds_allowance) =
        (static_lds, if has_unsized_lds { 0 } else { subtarget.lds_allowance(static_lds) });

    let mut candidates: Vec<(usize, &StackObject)> = function.objects.iter().enumerate().collect();
    candidates.retain(|(_, object)| object.usage.rank.is_some());
    let weight = |object: &StackObject| {
        if release.vector_budget == VectorBudget::Shared { object.usage.weight } else { 0 }
    };
    candidates.sort_by_key(|(_, object)| (Reverse(weight(object)), object.usage.rank));

    let mut decisions = Vec::new();
    for (index, object) in candidates {
        if vectors.admit(object) {
            let stays = object.usage.as_vector.as_ref().is_some_and(|form| is_overlooked(release, form));
            decisions.extend((!stays).then_some((index, Placement::Removed)));
            continue;
        }
        let Some(lds) = lds.as_deref_mut() else { continue };
        let bytes = object.bytes.unwrap_or(0) * u64::from(subtarget.work_group_sizes().1);
        let end = place(lds_claimed, bytes, object.align);
        if end > lds_allowance {
            continue;
        }
        let needs = object.usage.in_lds.as_deref().filter(|needs| can(release, needs));
        if needs.is_some() || release.rejected_alloca_claims_lds {
            lds_claimed = end;
        }
        match needs {
            Some(_) if !object.usage.is_accessed => decisions.push((index, Placement::Removed)),
            Some(_) => {
                lds.static_bytes = place(lds.static_bytes, bytes, object.align);
                lds.shares.promoted.push(LdsShare::Promoted { object: index, bytes });
                decisions.push((index, Placement::Lds { bytes }));
            }
            None => {}
        }
    }
    decisions
}

fn is_overlooked(release: &Release, form: &VectorForm) -> bool {
    release.overlooks_cast_index
        && form.is_indexed_behind_cast
        && form.needs.iter().all(|skill| *skill == Skill::ByteOffsets || release.skills.contains(skill))
}

fn can(release: &Release, needs: &[Skill]) -> bool {
    needs.iter().all(|skill| release.skills.contains(skill))
}

/// The limits on keeping a function's allocas in registers.
struct Vectors<'a> {
    release: &'a Release,
    most_bytes: u64,
    budget_bytes: u64,
}

impl<'a> Vectors<'a> {
    fn new(function: &Function, release: &'a Release, vgprs: u32) -> Self {
        let is_limited =
            release.small_budget_in_functions && !function.is_kernel && !function.body.is_always_inline;
        let vgprs = u64::from(if is_limited { vgprs.min(FUNCTION_VGPRS) } else { vgprs });
        // The releases that count registers also let a function set its own limits.
        let stated = |name| {
            function
                .range_attribute(name)
                .map(|(number, _)| u64::from(number))
                .filter(|_| release.vector_registers > 0)
        };
        let registers = stated("amdgpu-promote-alloca-to-vector-max-regs")
            .or(Some(release.vector_registers).filter(|&count| count > 0));
        let ratio = stated("amdgpu-promote-alloca-to-vector-vgpr-ratio").unwrap_or(BUDGET_RATIO).max(1);
        Self {
            release,
            most_bytes: registers.map_or(u64::MAX, |count| count * WORD),
            budget_bytes: if release.vector_budget == VectorBudget::None {
                u64::MAX
            } else {
                vgprs * WORD / ratio
            },
        }
    }

    fn admit(&mut self, object: &StackObject) -> bool {
        let (Some(form), Some(bytes)) = (&object.usage.as_vector, object.bytes) else { return false };
        let is_short = self.release.vector_elements == 0 || form.elements <= self.release.vector_elements;
        let fits = form.elements >= 2 && is_short && bytes <= self.most_bytes.min(self.budget_bytes);
        let is_promoted = fits && (can(self.release, &form.needs) || is_overlooked(self.release, form));
        if is_promoted && self.release.vector_budget == VectorBudget::Shared {
            self.budget_bytes -= bytes;
        }
        is_promoted
    }
}
