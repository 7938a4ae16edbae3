//! A function's own frame: what is placed in it, in which order, and with what padding.

use super::order;
use super::saves::{self, Saves};
use crate::program::{
    Argument, Frame, FrameParts, FrameSize, Function, Placement, Program, StackObject, place,
};
use crate::target::{CfiSaves, Codegen, EvaluationOrder, WORD};

pub const STACK_ALIGN: u64 = 16;

/// Code is generated callees first, and a caller keeps what it can in registers that they leave alone.
pub fn lay_out_all(program: &mut Program, codegen: &Codegen) {
    let mut clobbers = saves::Clobbers::new(program, codegen);
    for id in order::evaluation(program, EvaluationOrder::Components) {
        let saves = clobbers.allocate(program, id, codegen);
        program[id].frame = lay_out(&program[id], &saves, codegen);
    }
}

fn lay_out(function: &Function, saves: &Saves, codegen: &Codegen) -> Frame {
    if function.body.is_naked {
        return naked_frame(codegen);
    }
    let plan = Plan::new(function, saves, codegen);
    // Accesses too far for an offset get a base register, and the objects are then placed as one block.
    let as_block = plan.size(true);
    let bytes = if codegen.optimizes() && plan.needs_base_register() { as_block } else { plan.size(false) };
    let is_settled = as_block == plan.size(false) || !plan.is_large();

    let fill_align = if codegen.release().fills_align_to_stack { STACK_ALIGN } else { WORD };
    let may_be_realigned = |object: &StackObject| {
        (object.usage.is_filled && object.align < fill_align)
            || (object.usage.has_narrow_accesses && object.align < WORD)
    };
    let is_sure = |object: &StackObject| match object.placement {
        Placement::Frame if function.is_kernel && object.usage.in_lds.is_some() && codegen.optimizes() => {
            false
        }
        Placement::Frame if may_be_realigned(object) => false,
        Placement::Frame => object.usage.is_pinned || (!codegen.optimizes() && object.usage.is_accessed),
        // One of fixed size becomes static if a pipeline merges its block into the entry.
        Placement::Dynamic { .. } => object.usage.is_pinned && object.bytes.is_none(),
        Placement::Removed => !object.usage.is_accessed && !object.usage.has_markers,
        Placement::SharedWith(_) | Placement::Lds { .. } => false,
    };
    // Sharing depends on the order of machine instructions, which IR shows only roughly.
    let may_share =
        function.objects.iter().filter(|object| object.usage.has_markers).count() >= 2 && codegen.optimizes();
    let is_exact = codegen.is_measured_model()
        && saves.is_certain
        && is_settled
        && !may_share
        && function.objects.iter().all(is_sure);
    Frame {
        size: if is_exact { FrameSize::Exact(bytes) } else { FrameSize::Estimate(bytes) },
        parts: plan.parts(),
    }
}

/// A naked function has no prologue, but the slot for a debugger's copy of EXEC is made before that is known.
fn naked_frame(codegen: &Codegen) -> Frame {
    if codegen.spills_cfi_saved_regs && codegen.release().cfi_saves == CfiSaves::Lanes {
        let parts = FrameParts { saved_registers: WORD, emergency_slot: WORD, ..FrameParts::default() };
        Frame { size: FrameSize::Estimate(parts.sum()), parts }
    } else {
        Frame { size: FrameSize::Exact(0), parts: FrameParts::default() }
    }
}

struct Plan<'a> {
    function: &'a Function,
    saves: &'a Saves,
    codegen: &'a Codegen,
    /// The objects that have a slot, each with its size and alignment.
    slots: Vec<(&'a StackObject, u64, u64)>,
    align: u64,
}

impl<'a> Plan<'a> {
    fn new(function: &'a Function, saves: &'a Saves, codegen: &'a Codegen) -> Self {
        let align_of = |object: &StackObject| {
            let preferred = object.usage.preferred_align.min(STACK_ALIGN);
            let align = if codegen.release().prefers_type_alignment {
                object.align.max(preferred)
            } else {
                object.align
            };
            let align =
                if object.usage.is_filled && object.bytes >= Some(WORD) { align.max(WORD) } else { align };
            if function.attribute("no-realign-stack").is_some() { align.min(STACK_ALIGN) } else { align }
        };
        let placed = function.frame_objects();
        let mut slots: Vec<_> =
            placed.map(|object| (object, object.bytes.unwrap_or(0).max(1), align_of(object))).collect();
        // A dynamic alloca has an empty slot, which matters only if it is aligned beyond the stack.
        let dynamic = function.dynamic_allocas();
        slots.extend(
            dynamic.map(|object| (object, 0, align_of(object))).filter(|&(_, _, align)| align > STACK_ALIGN),
        );
        let copies = function.body.interface.arguments.iter().filter_map(|argument| match argument {
            Argument::Copy { align, .. } if !function.is_kernel => Some(*align),
            _ => None,
        });
        let align = slots
            .iter()
            .map(|&(_, _, align)| align)
            .chain(function.body.forced_align)
            .chain(copies)
            .fold(1, u64::max);
        Self { function, saves, codegen, slots, align }
    }

    fn parts(&self) -> FrameParts {
        let parts = FrameParts {
            allocas: self.slots.iter().map(|&(_, bytes, _)| bytes).fold(0, u64::saturating_add),
            stack_arguments: self.function.body.stack_argument_bytes,
            saved_registers: self.saves.callee_saved_bytes + self.saves.lane_holder_bytes,
            spills: self.saves.spill_bytes,
            emergency_slot: 0,
        };
        let has_objects = parts.sum() > 0 || self.function.has_dynamic_alloca();
        // Saving a scalar register to a far offset can take two registers, and so two slots.
        let has_second =
            self.saves.spills_sgprs && self.codegen.release().second_slot_in_large_frames && self.is_large();
        FrameParts { emergency_slot: WORD * (u64::from(has_objects) + u64::from(has_second)), ..parts }
    }

    fn moves_stack_pointer(&self) -> bool {
        self.function.has_dynamic_alloca() || self.function.calls.iter().any(|call| !call.is_tail)
    }

    fn is_realigned(&self) -> bool {
        !self.function.is_kernel && (self.align > STACK_ALIGN || self.function.body.forced_align.is_some())
    }

    fn round(&self, offset: u64) -> u64 {
        let is_aligned_for_calls = self.moves_stack_pointer() || self.is_realigned();
        offset.next_multiple_of(if is_aligned_for_calls { self.align.max(STACK_ALIGN) } else { self.align })
    }

    fn offset_limit(&self) -> u64 {
        1 << self.codegen.hardware().scratch_offset_bits
    }

    /// The back end's own estimate, which leaves out incoming arguments and puts saved registers last.
    fn is_large(&self) -> bool {
        let saved = self.saves.callee_saved_bytes + self.saves.lane_holder_bytes + self.saves.spill_bytes;
        let end = self
            .slots
            .iter()
            .fold(0, |offset, &(_, bytes, align)| place(offset, bytes, 1).next_multiple_of(align));
        self.round(place(end, saved + WORD, WORD)) > self.offset_limit()
    }

    fn needs_base_register(&self) -> bool {
        let (mut offset, mut far) = (0, 0);
        for &(object, bytes, align) in &self.slots {
            let start = place(offset, 0, align);
            far += object
                .usage
                .far_offsets
                .iter()
                .flatten()
                .filter(|&&within| start.saturating_add(within) >= self.offset_limit())
                .count();
            offset = place(offset, bytes, align);
        }
        far >= 2
    }

    fn size(&self, objects_as_block: bool) -> u64 {
        let release = self.codegen.release();
        let parts = self.parts();
        let slot_is_first = (self.function.is_kernel && release.kernel_slot_first)
            || (release.slot_first_in_large_frames && self.is_large());
        let (early_slot, late_slot) =
            if slot_is_first { (parts.emergency_slot, 0) } else { (0, parts.emergency_slot) };

        let mut offset = parts.stack_arguments + self.saves.callee_saved_bytes + early_slot;
        if objects_as_block {
            offset = self.slots.iter().map(|&(_, _, align)| place(offset, 0, align)).fold(offset, u64::max);
        }
        offset = self.slots.iter().fold(offset, |offset, &(_, bytes, align)| place(offset, bytes, align));
        let words = self.saves.spill_bytes + self.saves.lane_holder_bytes + late_slot;
        let has_fixed_slot = self.function.is_kernel && release.kernel_slot_first;
        if words > 0 || !has_fixed_slot {
            offset = place(offset, words, WORD);
        }
        // A function that must align its frame itself reserves the room to do it.
        let align = if parts.sum() > 0 { self.align.max(WORD) } else { self.align };
        self.round(offset) + if self.is_realigned() { align } else { 0 }
    }
}
