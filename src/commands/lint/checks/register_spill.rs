//! Vector registers are spilled to scratch.

use super::more_registers::{with_budget, with_remedy};
use crate::analysis::explain::spills::{meaning_of_count, spilled_scalars, spilled_values};
use crate::commands::lint::context::{Context, Subject};
use crate::commands::lint::draft::{Draft, Drafts};
use crate::launch::vgpr_budget;
use crate::names::quoted;
use crate::support::phrase::count;
use crate::target::{MAX_BLOCK_SIZE, WORD};

pub fn check<'a>(context: &Context<'a>) -> Drafts<'a> {
    if context.is_unoptimized() {
        return Vec::new();
    }
    context.each_kernel(|subject| {
        let reported = subject.reported;
        let own = if has_room_for_spills(context, subject) { reported.vgpr_spills.unwrap_or(0) } else { 0 };
        let inspected = context.inspected(subject);
        let worst = inspected.as_ref().and_then(|inspected| inspected.worst_spill());
        let in_callees = spills_in_full_callees(context, subject);
        let bytes = reported.scratch_bytes;
        let spills = match (own, in_callees) {
            (0, 0) => return None,
            (_, 0) => count(own as usize, "VGPR"),
            (0, _) => format!("{} in its callees", count(in_callees as usize, "VGPR")),
            _ => format!("{}, and {in_callees} more in its callees", count(own as usize, "VGPR")),
        };
        let message = format!("spills {spills}, and uses {bytes} bytes of scratch per lane");
        let mut draft = with_budget(Draft::new(message), context, subject);
        if own > 0 {
            draft = draft.notes(meaning_of_count(reported, context.hardware, inspected.as_ref()));
        }
        if let Some(spot) = worst {
            let label = format!("{} here, at loop depth {}", spot.instructions(), spot.first.loop_depth);
            let within = format!("the worst are in {}", quoted(&spot.function.name));
            draft = draft.at(spot.line.as_ref(), label).note_if(!spot.function.is_kernel, within);
        }
        draft = draft.notes(inspected.iter().flat_map(spilled_values).take(1));
        if reported.sgpr_spills > Some(0) {
            draft = draft.notes(inspected.iter().flat_map(spilled_scalars).take(1));
        }
        let wanted = reported.vgprs?.saturating_add(own.max(in_callees));
        Some(with_remedy(draft, context, subject, wanted).weight(u64::from(own) + u64::from(in_callees)))
    })
}

/// The compiler's count also takes in spills to AGPRs, which need no room in the frame.
fn has_room_for_spills<'a>(context: &Context<'a>, subject: &Subject<'a>) -> bool {
    let own_frame = context.graph(subject).map(|(stacks, kernel)| stacks.program[kernel].frame);
    let room = match own_frame.filter(|frame| frame.size.is_exact()) {
        Some(frame) => {
            frame.size.bytes().saturating_sub(frame.parts.allocas).saturating_sub(frame.parts.emergency_slot)
        }
        None => subject.reported.scratch_bytes,
    };
    room >= WORD
}

/// Leaves out the spills of unoptimized machine code, which shows itself by spilling with most registers unused.
fn spills_in_full_callees(context: &Context<'_>, subject: &Subject<'_>) -> u32 {
    let smallest_budget = vgpr_budget(subject.reported, context.hardware, MAX_BLOCK_SIZE);
    let is_full = subject.reported.vgprs.is_some_and(|vgprs| {
        vgprs + context.hardware.vgpr_granule(subject.reported.wave_size) > smallest_budget
    });
    if is_full || context.unit.ir().is_some() { subject.kernel.callee_vgpr_spills.unwrap_or(0) } else { 0 }
}
