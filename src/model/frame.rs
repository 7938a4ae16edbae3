//! A function's own frame: what is placed in it, in which order, and with what padding.
//!
//! Upstream: `PrologEpilogInserter::calculateFrameObjectOffsets`, `LocalStackSlotAllocation`, and
//! `SIFrameLowering::processFunctionBeforeFrameFinalized`.

use super::inputs::{Argument, FunctionScan, ObjectUse, Scans};
use super::registers::{Allocator, Saves};
use super::subtarget::Subtarget;
use super::{calls, order};
use crate::program::{
    Frame, FrameParts, FrameSize, Function, Placement, PressurePeak, Program, SizeRange, SpillRisk,
    StackObject, place,
};
use crate::target::{CfiSaves, Codegen, EvaluationOrder, Intrinsics, STACK_ALIGN, WORD};

/// Code is generated callees first, and a caller keeps what it can in registers that they leave alone.
pub fn lay_out_all(program: &mut Program, scans: &Scans, codegen: &Codegen) {
    let mut allocator = Allocator::new(program, codegen);
    for id in order::evaluation(program, EvaluationOrder::Components) {
        let saves = allocator.allocate(program, id, &scans[id], codegen);
        program[id].frame = if program[id].ir.is_naked {
            naked_frame(codegen)
        } else {
            Plan::new(&program[id], &scans[id], &saves, codegen).frame()
        };
        program[id].pressure_peak = peak(&program[id], &scans[id], &saves, codegen);
    }
}

fn peak(
    function: &Function,
    scan: &FunctionScan,
    saves: &Saves,
    codegen: &Codegen,
) -> Option<Box<PressurePeak>> {
    let pressure = scan.registers.pressure.as_ref();
    (saves.spill_risk > SpillRisk::None && !saves.is_certain).then(|| {
        Box::new(PressurePeak {
            risk: saves.spill_risk,
            live_vgprs: pressure.map(|pressure| pressure.as_written),
            location: pressure.and_then(|pressure| pressure.location.clone()),
            uncounted: scan.registers.uncounted.clone(),
            inlined: pressure.and_then(|pressure| pressure.inlined.clone()),
            budget: Subtarget::of(function, codegen).vector_registers(),
        })
    })
}

/// A naked function has no prologue, but the slot for a debugger's copy of EXEC is made before that is known.
fn naked_frame(codegen: &Codegen) -> Frame {
    if codegen.spills_cfi_saved_regs && codegen.release().cfi_saves == CfiSaves::Lanes {
        let parts = FrameParts { saved_registers: WORD, emergency_slot: WORD, ..FrameParts::default() };
        Frame {
            size: FrameSize::Estimate(parts.sum(), SizeRange { least: 0, most: Some(STACK_ALIGN) }),
            parts,
        }
    } else {
        Frame { size: FrameSize::Exact(0), parts: FrameParts::default() }
    }
}

/// The room that one object takes.
#[derive(Clone, Copy)]
struct Slot<'a> {
    usage: &'a ObjectUse,
    bytes: u64,
    align: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Arrangement {
    OneByOne,
    /// The objects form one block, aligned for the most aligned of them, so that a base register can reach them.
    AsBlock,
}

struct Plan<'a> {
    function: &'a Function,
    scan: &'a FunctionScan,
    saves: &'a Saves,
    codegen: &'a Codegen,
    slots: Vec<Slot<'a>>,
    align: u64,
}

impl<'a> Plan<'a> {
    fn new(function: &'a Function, scan: &'a FunctionScan, saves: &'a Saves, codegen: &'a Codegen) -> Self {
        let mut slots = Vec::new();
        let mut dynamic_slots = Vec::new();
        for (object, usage) in scan.objects_of(function) {
            let align = slot_align(function, object, usage, codegen);
            if object.placement == Placement::Frame {
                slots.push(Slot { usage, bytes: object.bytes.unwrap_or(0).max(1), align });
            } else if object.is_dynamic() && align > STACK_ALIGN {
                // A dynamic alloca has an empty slot, which matters only if it is aligned beyond the stack.
                dynamic_slots.push(Slot { usage, bytes: 0, align });
            }
        }
        slots.append(&mut dynamic_slots);
        let copies = scan.abi.arguments.iter().filter_map(|argument| match argument {
            Argument::Copy { align, .. } if !function.is_kernel => Some(*align),
            _ => None,
        });
        let aligns = slots.iter().map(|slot| slot.align).chain(function.ir.forced_align).chain(copies);
        let align = aligns.fold(1, u64::max);
        Self { function, scan, saves, codegen, slots, align }
    }

    fn frame(&self) -> Frame {
        let is_block = self.codegen.optimizes() && self.needs_base_register();
        let bytes = self.size(if is_block { Arrangement::AsBlock } else { Arrangement::OneByOne });
        let size = if self.is_exact() {
            FrameSize::Exact(bytes)
        } else {
            FrameSize::Estimate(bytes, self.range().joined(SizeRange::exactly(bytes)))
        };
        Frame { size, parts: self.parts() }
    }

    /// The frame is laid out twice more: with only what must be in it, and with all that may be.
    fn range(&self) -> SizeRange {
        let fewest = Saves { spill_bytes: self.saves.least_bytes, ..Saves::default() };
        let slots = self.slots.iter().filter(|slot| self.is_kept(slot.usage)).copied().collect();
        let least = Plan { saves: &fewest, slots, ..*self }.size(Arrangement::OneByOne);
        let most = self.saves.most_extra_bytes.map(|extra| {
            let saves = Saves { spill_bytes: self.saves.spill_bytes + extra, ..self.saves.clone() };
            let slots = self.possible_slots();
            let align = slots.iter().map(|slot| slot.align).fold(self.align, u64::max);
            let plan = Plan { saves: &saves, slots, align, ..*self };
            plan.size(Arrangement::OneByOne).max(plan.size(Arrangement::AsBlock))
        });
        SizeRange { least, most }
    }

    /// Whether an object that the model leaves in the frame is there for a reason that no later pass removes.
    fn is_kept(&self, usage: &ObjectUse) -> bool {
        let is_beyond_folding = usage.is_indexed || (!self.codegen.optimizes() && usage.is_accessed);
        usage.is_pinned
            || (is_beyond_folding && (self.codegen.is_measured_model() || usage.as_vector.is_none()))
    }

    fn possible_slots(&self) -> Vec<Slot<'a>> {
        let mut slots = self.slots.clone();
        if self.codegen.release().fills_align_to_stack {
            for slot in slots.iter_mut().filter(|slot| slot.usage.is_filled) {
                slot.align = slot.align.max(STACK_ALIGN);
            }
        }
        // A release that was never measured may promote less than the model does.
        if !self.codegen.is_measured_model() {
            let promoted = |(object, usage): &(&StackObject, &ObjectUse)| {
                usage.is_indexed && matches!(object.placement, Placement::Removed | Placement::Lds { .. })
            };
            let objects = self.scan.objects_of(self.function).filter(promoted);
            slots.extend(objects.map(|(object, usage)| Slot {
                usage,
                bytes: object.bytes.unwrap_or(0),
                align: object.align,
            }));
        }
        slots
    }

    fn is_exact(&self) -> bool {
        // Whether a large frame gets a base register depends on the machine instructions.
        let arrangement_matters =
            self.is_large() && self.size(Arrangement::AsBlock) != self.size(Arrangement::OneByOne);
        // So does which objects share a slot.
        let may_share = self.codegen.optimizes()
            && self.scan.objects.iter().filter(|usage| usage.has_markers).count() >= 2;
        self.codegen.is_measured_model()
            && self.saves.is_certain
            && !arrangement_matters
            && !may_lack_intrinsic(self.function, self.codegen)
            && !may_share
            && self.scan.objects_of(self.function).all(|(object, usage)| self.is_sure_of(object, usage))
    }

    /// Whether no pass can move, remove or realign the object.
    fn is_sure_of(&self, object: &StackObject, usage: &ObjectUse) -> bool {
        let optimizes = self.codegen.optimizes();
        match object.placement {
            Placement::Frame => {
                let fill_align = if self.codegen.release().fills_align_to_stack { STACK_ALIGN } else { WORD };
                let may_be_realigned = (usage.is_filled && object.align < fill_align)
                    || (usage.has_narrow_accesses && object.align < WORD);
                let may_go_to_lds = optimizes && self.function.is_kernel && usage.in_lds.is_some();
                let stays = usage.is_pinned || (!optimizes && usage.is_accessed);
                stays && !may_be_realigned && !may_go_to_lds
            }
            // One of fixed size becomes static if a pipeline merges its block into the entry.
            Placement::Dynamic { .. } => usage.is_pinned && object.bytes.is_none(),
            Placement::Removed => !usage.is_accessed && !usage.has_markers,
            Placement::SharedWith(_) | Placement::Lds { .. } => false,
        }
    }

    fn parts(&self) -> FrameParts {
        let parts = FrameParts {
            allocas: self.slots.iter().map(|slot| slot.bytes).fold(0, u64::saturating_add),
            stack_arguments: calls::incoming_stack_bytes(self.function, self.scan, self.codegen.release()),
            saved_registers: self.saves.callee_saved_bytes + self.saves.sgpr_spill_vgpr_bytes,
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
        !self.function.is_kernel && (self.align > STACK_ALIGN || self.function.ir.forced_align.is_some())
    }

    fn round(&self, offset: u64) -> u64 {
        let is_aligned_for_calls = self.moves_stack_pointer() || self.is_realigned();
        offset.next_multiple_of(if is_aligned_for_calls { self.align.max(STACK_ALIGN) } else { self.align })
    }

    fn offset_limit(&self) -> u64 {
        1 << Subtarget::of(self.function, self.codegen).hardware.scratch_offset_bits
    }

    /// As `MachineFrameInfo::estimateStackSize`, which leaves out incoming arguments and puts saved registers last.
    fn is_large(&self) -> bool {
        let saved = self.saves.callee_saved_bytes + self.saves.sgpr_spill_vgpr_bytes + self.saves.spill_bytes;
        let end = self
            .slots
            .iter()
            .fold(0, |offset, slot| place(offset, slot.bytes, 1).next_multiple_of(slot.align));
        self.round(place(end, saved + WORD, WORD)) > self.offset_limit()
    }

    /// Whether two or more accesses are too far for an instruction's offset.
    fn needs_base_register(&self) -> bool {
        let mut offset = 0;
        let mut far = 0;
        for slot in &self.slots {
            let start = place(offset, 0, slot.align);
            let offsets = slot.usage.two_largest_offsets.iter().flatten();
            far += offsets.filter(|&&within| start.saturating_add(within) >= self.offset_limit()).count();
            offset = place(offset, slot.bytes, slot.align);
        }
        far >= 2
    }

    fn size(&self, arrangement: Arrangement) -> u64 {
        let release = self.codegen.release();
        let parts = self.parts();
        let has_fixed_slot = self.function.is_kernel && release.kernel_slot_first;
        let slot_is_first = has_fixed_slot || (release.slot_first_in_large_frames && self.is_large());
        let (early_slot, late_slot) =
            if slot_is_first { (parts.emergency_slot, 0) } else { (0, parts.emergency_slot) };

        let mut offset = parts.stack_arguments + self.saves.callee_saved_bytes + early_slot;
        if arrangement == Arrangement::AsBlock {
            offset = self.slots.iter().map(|slot| place(offset, 0, slot.align)).fold(offset, u64::max);
        }
        for slot in &self.slots {
            offset = place(offset, slot.bytes, slot.align);
        }
        let words = self.saves.spill_bytes + self.saves.sgpr_spill_vgpr_bytes + late_slot;
        if words > 0 || !has_fixed_slot {
            offset = place(offset, words, WORD);
        }
        // A function that must align its frame itself reserves the room to do it.
        let align = if parts.sum() > 0 { self.align.max(WORD) } else { self.align };
        self.round(offset) + if self.is_realigned() { align } else { 0 }
    }
}

/// A release compiles an intrinsic that came after it as a call to an external function.
fn may_lack_intrinsic(function: &Function, codegen: &Codegen) -> bool {
    /// Upstream: beginnings of the names of those that every release has.
    const OLDEST: [&str; 12] = [
        "workitem.id.",
        "workgroup.id.",
        "dispatch.",
        "implicitarg.ptr",
        "kernarg.",
        "queue.ptr",
        "s.barrier",
        "mbcnt.",
        "readfirstlane",
        "readlane",
        "writelane",
        "lds.kernel.id",
    ];
    let is_oldest =
        |name: &String| OLDEST.iter().any(|oldest| name["llvm.amdgcn.".len()..].starts_with(oldest));
    codegen.release().intrinsics == Intrinsics::Fewer && !function.ir.intrinsics.iter().all(is_oldest)
}

fn slot_align(function: &Function, object: &StackObject, usage: &ObjectUse, codegen: &Codegen) -> u64 {
    let mut align = object.align;
    if codegen.release().prefers_type_alignment {
        align = align.max(usage.preferred_align.min(STACK_ALIGN));
    }
    if usage.is_filled && object.bytes >= Some(WORD) {
        align = align.max(WORD);
    }
    if function.attribute("no-realign-stack").is_some() { align.min(STACK_ALIGN) } else { align }
}
