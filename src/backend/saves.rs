//! What register allocation adds to a frame, as far as IR can tell, and whether that is certain.
//!
//! The back end knows which registers an already compiled callee leaves alone, and keeps values
//! there. Across any other call, values need callee-saved registers, which cost stack.

use super::convention::WORD;
use super::subtarget::Subtarget;
use crate::program::{CallSite, Function, FunctionId, Linkage, Placement, Program};
use crate::target::{Agprs, Toolchain};

/// v0 to v39 are free to use; from there, the first eight of each sixteen must be saved.
const FREE_VGPRS: u32 = 40;
/// s0 to s29 are free to use, and the first sixteen hold implicit arguments.
const FREE_SGPRS: u32 = 30;
const IMPLICIT_SGPRS: u32 = 16;
/// What instruction selection can add to the values that IR shows.
const VGPR_MARGIN: u32 = 8;
/// The return address and the frame pointer, which a caller keeps in lanes of a VGPR.
const FRAME_LANES: u32 = 3;

#[derive(Default)]
pub struct Saves {
    /// Callee-saved vector registers. They lie before the objects.
    pub callee_saved_bytes: u64,
    /// The vector registers whose lanes hold scalar ones.
    pub lane_holder_bytes: u64,
    pub spill_bytes: u64,
    pub is_certain: bool,
}

/// The vector registers that each compiled function changes, its callees included.
pub struct Clobbers {
    /// How many from v0, at most. `None` is all that the convention allows.
    vgprs: Vec<Option<u32>>,
    is_tail_called: Vec<bool>,
}

impl Clobbers {
    pub fn new(program: &Program) -> Self {
        let mut is_tail_called = vec![false; program.functions.len()];
        for function in &program.functions {
            let marked =
                function.calls.iter().zip(&function.body.sites).filter(|(_, site)| site.is_marked_tail);
            marked
                .filter_map(|(call, _)| call.direct_callee())
                .for_each(|callee| is_tail_called[callee.0] = true);
        }
        Self { vgprs: vec![None; program.functions.len()], is_tail_called }
    }

    /// Functions must come in the order in which they are compiled.
    pub fn allocate(&mut self, program: &Program, id: FunctionId, toolchain: &Toolchain) -> Saves {
        let function = &program[id];
        let clobbered = |(call, site): (&crate::program::Call, &CallSite)| {
            // The linker may replace a weak body, so its registers are not relied on.
            let callee = call
                .direct_callee()
                .filter(|&callee| matches!(program[callee].linkage, Linkage::External | Linkage::Local));
            callee.filter(|_| !site.is_disguised).and_then(|callee| self.vgprs[callee.0])
        };
        let callees: Vec<Option<u32>> =
            function.calls.iter().zip(&function.body.sites).map(clobbered).collect();
        let registers = &function.body.registers;
        let own = registers
            .at_most
            .saturating_add(promoted_registers(function))
            .max(registers.named_vgprs.last().map_or(0, |last| last + 1));
        self.vgprs[id.0] =
            callees.iter().try_fold(own, |most, callee| Some(most.max(callee.as_ref()?.saturating_add(own))));

        // A function that only this module's plain calls reach leaves all saving to its callers.
        let is_private = function.linkage == Linkage::Local
            && function.norecurse == Some(true)
            && !(function.address_taken || function.body.is_retained || self.is_tail_called[id.0]);
        let allocation = Allocation { function, toolchain, callees, own, is_private };
        if !toolchain.optimizes() {
            allocation.unoptimized()
        } else if function.is_kernel {
            allocation.of_kernel()
        } else {
            allocation.of_function()
        }
    }
}

fn promoted_registers(function: &Function) -> u32 {
    let promoted = function
        .objects
        .iter()
        .filter(|object| object.placement == Placement::Removed && object.usage.is_accessed);
    promoted
        .filter_map(|object| object.bytes)
        .fold(0, |sum: u32, bytes| sum.saturating_add(bytes.try_into().unwrap_or(u32::MAX)))
}

struct Allocation<'a> {
    function: &'a Function,
    toolchain: &'a Toolchain,
    /// For each call, what its callee clobbers.
    callees: Vec<Option<u32>>,
    /// The most VGPRs that the function's own values can take.
    own: u32,
    is_private: bool,
}

impl Allocation<'_> {
    /// The calls that return here, each with the vector and scalar values that outlive it.
    fn returning_calls(&self) -> impl Iterator<Item = (Option<u32>, u32, u32)> {
        let count = self.callees.len();
        let calls = self.function.calls.iter().zip(&self.function.body.sites).zip(&self.callees).enumerate();
        calls.filter(|(_, ((call, _), _))| !call.is_tail).map(move |(index, ((_, site), &clobbered))| {
            // Implicit arguments, the work-item ID among them, are kept for the next callee.
            let is_followed = u32::from(site.in_loop || index + 1 < count);
            (
                clobbered,
                site.live_vector + is_followed * u32::from(self.passes_work_item_id()),
                site.live_scalar + is_followed * IMPLICIT_SGPRS,
            )
        })
    }

    fn passes_work_item_id(&self) -> bool {
        !["x", "y", "z"]
            .iter()
            .all(|axis| self.function.attribute(&format!("amdgpu-no-workitem-id-{axis}")).is_some())
    }

    fn fits(&self, vgprs: u32) -> bool {
        let allocatable = Subtarget::of(self.function, self.toolchain).allocatable_vgprs();
        let is_plain = !self.function.body.registers.has_hidden_stack_use
            && self.function.attribute("amdgpu-num-sgpr").is_none();
        is_plain && vgprs.saturating_add(VGPR_MARGIN) <= allocatable
    }

    fn has_indirect_call(&self) -> bool {
        self.function.body.sites.iter().any(|site| !site.is_uniform)
    }

    fn of_kernel(&self) -> Saves {
        const SAVED_IN_LOWEST_BANK: u32 = 8;
        let keeps = |(_, vector, _): (Option<u32>, u32, u32)| {
            vector + 1 <= SAVED_IN_LOWEST_BANK && self.fits(FREE_VGPRS + SAVED_IN_LOWEST_BANK)
        };
        let has_greedy_callee = self.callees.iter().flatten().any(|&clobbered| clobbered > FREE_VGPRS)
            && self.returning_calls().any(|(_, vector, _)| vector > 0);
        let is_certain = self.fits(self.own)
            && self.returning_calls().all(keeps)
            && !has_greedy_callee
            && !self.has_indirect_call();
        Saves { is_certain, ..Saves::default() }
    }

    fn of_function(&self) -> Saves {
        let registers = &self.function.body.registers;
        let release = self.toolchain.release();
        let opaque = || self.returning_calls().filter(|(clobbered, _, _)| clobbered.is_none());
        let (is_leaf, has_opaque_call) = (self.returning_calls().next().is_none(), opaque().next().is_some());
        let live_vector = opaque().map(|(_, vector, _)| vector).max().unwrap_or(0);
        let live_scalar = opaque().map(|(_, _, scalar)| scalar).max().unwrap_or(0);

        let named_vgprs =
            registers.named_vgprs.iter().filter(|&&number| number >= FREE_VGPRS && number % 16 >= 8).count()
                as u32;
        let named_sgprs = registers.named_sgprs.iter().filter(|&&number| number >= FREE_SGPRS).count() as u32;
        let saved = if self.is_private { 0 } else { named_vgprs + live_vector };
        // Where there are AGPRs to spare, saved registers go there and not to the stack.
        let goes_to_agprs = self.toolchain.hardware().agprs != Agprs::None && !has_opaque_call;
        let keeps_return_address = !is_leaf && (release.always_saves_return_address || has_opaque_call);
        let lanes = if self.is_private { 0 } else { named_sgprs + live_scalar }
            + if keeps_return_address { FRAME_LANES } else { 0 };

        let is_small = self.own <= FREE_VGPRS - VGPR_MARGIN
            && self.fits(FREE_VGPRS)
            && named_vgprs + named_sgprs == 0
            && registers.named_agprs.is_empty();
        let calls_are_plain = self.returning_calls().all(|(clobbered, vector, scalar)| match clobbered {
            Some(clobbered) => {
                clobbered <= FREE_VGPRS - VGPR_MARGIN && vector <= 1 && scalar <= IMPLICIT_SGPRS
            }
            None => vector == 0 && scalar == 0,
        });
        let is_certain = is_small
            && calls_are_plain
            && !self.has_indirect_call()
            && registers.scalar_at_most <= FREE_SGPRS - IMPLICIT_SGPRS - 4
            && (is_leaf || release.always_saves_return_address);
        Saves {
            callee_saved_bytes: if goes_to_agprs { 0 } else { WORD * u64::from(saved) },
            lane_holder_bytes: WORD * u64::from(lanes.div_ceil(self.toolchain.wave_size.value)),
            spill_bytes: 0,
            is_certain,
        }
    }

    /// The fast allocator gives a slot to every value that outlives a block or a call.
    fn unoptimized(&self) -> Saves {
        let registers = &self.function.body.registers;
        let is_leaf = self.returning_calls().next().is_none();
        let passes_on = self.callees.len() > 1 || (registers.has_branches && !self.callees.is_empty());
        let scalar = registers.lasting_scalar
            + if passes_on { IMPLICIT_SGPRS } else { 0 }
            + u32::from(registers.has_branches);
        let holders = scalar.div_ceil(self.toolchain.wave_size.value);
        let vector = registers.lasting_vector.saturating_add(u32::from(passes_on)).saturating_add(holders);
        let saved_holders = if self.function.is_kernel { 0 } else { holders + u32::from(!is_leaf) };
        let names_registers = !(registers.named_vgprs.is_empty()
            && registers.named_sgprs.is_empty()
            && registers.named_agprs.is_empty());
        Saves {
            callee_saved_bytes: 0,
            lane_holder_bytes: WORD * u64::from(saved_holders),
            spill_bytes: WORD * u64::from(vector),
            is_certain: self.callees.is_empty()
                && !registers.has_branches
                && !names_registers
                && self.own <= VGPR_MARGIN
                && self.fits(FREE_VGPRS),
        }
    }
}
