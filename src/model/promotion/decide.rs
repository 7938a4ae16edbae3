//! Which allocas one release promotes, within its budgets of registers and LDS.
//!
//! Upstream: `AMDGPUPromoteAllocaImpl::run`, `sortAllocasToPromote` and `hasSufficientLocalMem`.

use std::cmp::Reverse;

use crate::model::inputs::{FunctionScan, ObjectUse, StackTemporary, VectorForm};
use crate::model::lds::{KernelLds, LdsShare};
use crate::model::subtarget::Subtarget;
use crate::program::{Function, Obstacle, Placement, Reason, ReasonKind, StackObject, place};
use crate::target::{Codegen, PromoteCapability, Release, VectorBudget, WORD};

/// Upstream: vectors may take one part in this many of the VGPRs (`-amdgpu-promote-alloca-to-vector-vgpr-ratio`).
const BUDGET_RATIO: u64 = 4;
/// Upstream: the VGPRs that `getMaxVGPRs` allows a function other than a kernel, which it can use without saving any.
const FUNCTION_VGPRS: u32 = 32;

/// Places the function's objects. Returns the temporaries that those which became vectors then need.
///
/// `lds` is a kernel's, to which its promoted objects are added.
pub fn promote(
    function: &mut Function,
    scan: &FunctionScan,
    codegen: &Codegen,
    lds: Option<&mut KernelLds>,
) -> Vec<StackTemporary> {
    let mut temporaries = Vec::new();
    let limits = (!function.objects.is_empty()).then(|| {
        let vgprs = Subtarget::of(function, codegen)
            .vgprs_for_occupancy(lds.as_ref().map_or(0, |lds| lds.static_bytes));
        Vectors::new(function, codegen.release(), vgprs)
    });
    let is_unoptimized = !codegen.optimizes() || function.ir.is_unoptimized;
    for (object, usage) in function.objects.iter_mut().zip(&scan.objects) {
        let explained = || Some(limits.as_ref()?.explain(usage.reason.clone()?, object, usage));
        object.reason = if is_unoptimized { Some(Reason::of(ReasonKind::Unoptimized)) } else { explained() };
    }
    for (index, placement) in decide(function, scan, codegen, lds) {
        function.objects[index].placement = placement;
        if let (Placement::Removed, Some(form)) = (placement, &scan.objects[index].as_vector) {
            temporaries.extend(&form.temporaries);
        }
    }
    temporaries
}

/// The objects that become vectors, by index, as far as that can be told before LDS is laid out.
#[cfg(feature = "llvm")]
pub fn in_registers(function: &Function, scan: &FunctionScan, codegen: &Codegen) -> Vec<usize> {
    decide(function, scan, codegen, None).into_iter().map(|(index, _)| index).collect()
}

/// The objects that leave the frame, by index.
fn decide(
    function: &Function,
    scan: &FunctionScan,
    codegen: &Codegen,
    lds: Option<&mut KernelLds>,
) -> Vec<(usize, Placement)> {
    let release = codegen.release();
    let subtarget = Subtarget::of(function, codegen);
    let is_off = !codegen.optimizes() || function.ir.is_unoptimized;
    if function.objects.is_empty() || is_off || subtarget.feature("promote-alloca") == Some(false) {
        return Vec::new();
    }
    let static_lds = lds.as_ref().map_or(0, |lds| lds.static_bytes);
    let mut vectors = Vectors::new(function, release, subtarget.vgprs_for_occupancy(static_lds));
    let mut lds = lds.map(|lds| LdsRoom::new(function, &subtarget, release, lds));
    let mut decisions = Vec::new();
    for index in candidates(scan, release) {
        let object = &function.objects[index];
        let usage = &scan.objects[index];
        if release.oversized_alloca_ends_promotion && object.bytes > Some(vectors.budget_bytes) {
            break;
        }
        if vectors.admit(object, usage) {
            if !usage.as_vector.as_ref().is_some_and(|form| is_overlooked(release, form)) {
                decisions.push((index, Placement::Removed));
            }
        } else if let Some(placement) = lds.as_mut().and_then(|lds| lds.admit(index, object, usage)) {
            decisions.push((index, placement));
        }
    }
    decisions
}

/// The objects that promotion looks at, in its order.
fn candidates(scan: &FunctionScan, release: &Release) -> Vec<usize> {
    let mut candidates: Vec<usize> =
        (0..scan.objects.len()).filter(|&index| scan.objects[index].rank.is_some()).collect();
    let most_used_first = release.vector_budget == VectorBudget::Shared;
    candidates.sort_by_key(|&index| {
        let usage = &scan.objects[index];
        (Reverse(if most_used_first { usage.weight } else { 0 }), usage.rank)
    });
    candidates
}

/// The LDS that a kernel can take for its allocas without losing occupancy.
struct LdsRoom<'a> {
    release: &'a Release,
    kernel: &'a mut KernelLds,
    threads: u64,
    claimed: u64,
    allowance: u64,
}

impl<'a> LdsRoom<'a> {
    fn new(
        function: &Function,
        subtarget: &Subtarget<'_>,
        release: &'a Release,
        kernel: &'a mut KernelLds,
    ) -> Self {
        let has_unsized_lds = function.ir.has_lds_parameter || kernel.dynamic_align.is_some();
        let allowance = if has_unsized_lds { 0 } else { subtarget.lds_allowance(kernel.static_bytes) };
        let threads = subtarget.work_group_sizes().1.into();
        Self { release, claimed: kernel.static_bytes, kernel, threads, allowance }
    }

    /// `None` if the object stays in the frame.
    fn admit(&mut self, index: usize, object: &StackObject, usage: &ObjectUse) -> Option<Placement> {
        let bytes = object.bytes.unwrap_or(0) * self.threads;
        let end = place(self.claimed, bytes, object.align);
        if end > self.allowance {
            return None;
        }
        let is_movable = usage.in_lds.as_deref().is_some_and(|needs| can(self.release, needs));
        if is_movable || self.release.rejected_alloca_claims_lds {
            self.claimed = end;
        }
        if !is_movable {
            return None;
        }
        if !usage.is_accessed {
            return Some(Placement::Removed);
        }
        self.kernel.static_bytes = place(self.kernel.static_bytes, bytes, object.align);
        self.kernel.shares.promoted.push(LdsShare::Promoted { object: index, bytes });
        Some(Placement::Lds { bytes })
    }
}

/// Whether the release takes the alloca for promoted, although an access that it missed keeps it on the stack.
fn is_overlooked(release: &Release, form: &VectorForm) -> bool {
    release.overlooks_cast_index
        && form.is_indexed_behind_cast
        && form.needs.iter().all(|capability| {
            *capability == PromoteCapability::ByteOffsets || release.promote_capabilities.contains(capability)
        })
}

fn can(release: &Release, needs: &[PromoteCapability]) -> bool {
    needs.iter().all(|capability| release.promote_capabilities.contains(capability))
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
            release.small_budget_in_functions && !function.is_kernel && !function.ir.is_always_inline;
        let vgprs = u64::from(if is_limited { vgprs.min(FUNCTION_VGPRS) } else { vgprs });
        // The releases that count registers also let a function set its own limits.
        let may_state = release.vector_registers > 0;
        let stated = |name| match function.range_attribute(name) {
            Some((number, _)) if may_state => Some(u64::from(number)),
            _ => None,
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

    /// Adds why it would not be promoted, should it stay in memory.
    fn explain(&self, reason: Reason, object: &StackObject, usage: &ObjectUse) -> Reason {
        if !matches!(reason.kind, ReasonKind::RuntimeIndex | ReasonKind::NotSplit) {
            return reason;
        }
        let bytes = object.bytes.unwrap_or(0);
        let elements = usage.as_vector.as_ref().map_or(0, |form| form.elements);
        let by_elements =
            (self.release.vector_elements * bytes).checked_div(elements).filter(|&most| most > 0);
        let most = self.most_bytes.min(self.budget_bytes).min(by_elements.unwrap_or(u64::MAX));
        let obstacle = match &usage.as_vector {
            _ if bytes > most => Obstacle::Size(most),
            Some(form) if can(self.release, &form.needs) && form.elements >= 2 => Obstacle::Budget,
            _ => Obstacle::Shape,
        };
        let is_only_large = reason.kind == ReasonKind::NotSplit && bytes > most;
        Reason {
            kind: if is_only_large { ReasonKind::TooLarge } else { reason.kind },
            obstacle: Some(obstacle),
            ..reason
        }
    }

    fn admit(&mut self, object: &StackObject, usage: &ObjectUse) -> bool {
        let (Some(form), Some(bytes)) = (&usage.as_vector, object.bytes) else { return false };
        let is_short = self.release.vector_elements == 0 || form.elements <= self.release.vector_elements;
        let fits = form.elements >= 2 && is_short && bytes <= self.most_bytes.min(self.budget_bytes);
        let is_promoted = fits && (can(self.release, &form.needs) || is_overlooked(self.release, form));
        if is_promoted && self.release.vector_budget == VectorBudget::Shared {
            self.budget_bytes -= bytes;
        }
        is_promoted
    }
}
