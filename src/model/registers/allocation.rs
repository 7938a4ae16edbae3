//! One function as register allocation meets it, and what that adds to its frame.
//!
//! Upstream: `SIMachineFunctionInfo`, and the register masks of the function's calls.

use super::convention::{IMPLICIT_SGPRS, SavedSet};
use super::words::Words;
use crate::model::empirical::VGPR_MARGIN;
use crate::model::inputs::FunctionScan;
use crate::model::subtarget::Subtarget;
use crate::program::{Function, SpillRisk};
use crate::target::Codegen;

#[derive(Default, Clone)]
pub struct Saves {
    /// Callee-saved vector registers. They lie before the objects.
    pub callee_saved_bytes: u64,
    /// The vector registers whose lanes hold scalar ones.
    pub sgpr_spill_vgpr_bytes: u64,
    /// Whether those lanes hold anything but the copy of EXEC that the prologue makes.
    pub spills_sgprs: bool,
    pub spill_bytes: u64,
    /// The least that all of these come to, and the most that they can be too low by.
    pub least_bytes: u64,
    pub most_extra_bytes: Option<u64>,
    pub spill_risk: SpillRisk,
    pub is_certain: bool,
}

/// What a caller knows of the vector registers that a callee changes.
#[derive(Clone, Copy)]
pub struct CalleeRegUsage {
    /// How many of the free ones, at most. `None` is all of them.
    pub free: Option<u32>,
    /// How many it and its callees change, of any kind, if that is known.
    pub changed: Option<Words>,
    /// Callee-saved ones that it does not vouch for, which its caller saves in turn. A register
    /// whose lanes hold scalars is among them.
    pub saved: SavedSet,
    /// It makes calls of its own, which overwrite the return address.
    pub return_address: bool,
    /// It or a callee sets a frame pointer up. That counts as a change of s33, although it is restored.
    pub frame_pointer: bool,
    pub is_certain: bool,
}

impl CalleeRegUsage {
    /// A callee that has not been compiled keeps to the convention, and no more is known.
    pub const UNKNOWN: Self = Self {
        free: None,
        changed: None,
        saved: 0,
        return_address: false,
        frame_pointer: false,
        is_certain: true,
    };
}

/// A call that returns to the function, and the values that outlive it.
pub struct LiveAcrossCall {
    pub callee: CalleeRegUsage,
    pub vgprs: u32,
    pub sgprs: u32,
    pub may_share_values: bool,
}

pub struct Allocation<'a> {
    pub function: &'a Function,
    pub scan: &'a FunctionScan,
    pub codegen: &'a Codegen,
    /// One for each call.
    pub callees: Vec<CalleeRegUsage>,
    /// The last call that passes the work-item ID on.
    pub last_call_passing_id: Option<usize>,
    /// The most VGPRs that the function's own values can take.
    pub vgpr_upper_bound: u32,
    /// It leaves all saving to its callers.
    pub saves_nothing: bool,
}

impl Allocation<'_> {
    pub fn returning_calls(&self) -> impl Iterator<Item = LiveAcrossCall> {
        let returning = (0..self.callees.len()).filter(|&index| !self.function.calls[index].is_tail);
        returning.map(|index| self.live_across(index))
    }

    /// The returning calls that may change every free register.
    pub fn unknown_usage_calls(&self) -> impl Iterator<Item = LiveAcrossCall> {
        self.returning_calls().filter(|call| call.callee.free.is_none())
    }

    /// Whether any call, a tail call too, may change every free register.
    pub fn loses_all_free_registers(&self) -> bool {
        self.callees.iter().any(|callee| callee.free.is_none())
    }

    /// The callee-saved registers that its callees leave for it to save.
    pub fn left_by_callees(&self) -> SavedSet {
        self.callees.iter().fold(0, |set, callee| set | callee.saved)
    }

    fn live_across(&self, index: usize) -> LiveAcrossCall {
        let site = &self.scan.sites[index];
        // Implicit arguments, the work-item ID among them, are kept for the next callee.
        let is_followed = site.in_loop || index + 1 < self.callees.len();
        let keeps_id = site.precedes_work_item_id
            || self.last_call_passing_id.is_some_and(|last| index < last || site.in_loop);
        LiveAcrossCall {
            callee: self.callees[index],
            vgprs: site.live_vector + u32::from(keeps_id),
            sgprs: site.live_scalar + if is_followed { IMPLICIT_SGPRS } else { 0 },
            may_share_values: site.may_share_values_across,
        }
    }

    pub fn subtarget(&self) -> Subtarget<'_> {
        Subtarget::of(self.function, self.codegen)
    }

    /// Whether this many VGPRs are sure to be there, and nothing else about the function is unusual.
    pub fn fits(&self, vgprs: u32) -> bool {
        vgprs.saturating_add(VGPR_MARGIN) <= self.subtarget().allocatable_vgprs()
            && !self.scan.registers.has_hidden_stack_use
            && self.scan.registers.uncounted.is_none()
            && self.function.attribute("amdgpu-num-sgpr").is_none()
            && self.scan.sites.iter().all(|site| site.is_uniform)
            && self.callees.iter().all(|callee| callee.is_certain)
    }
}
