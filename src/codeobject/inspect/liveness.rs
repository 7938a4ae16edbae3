//! How many vector registers are live at each instruction.
//!
//! A register is live if some path reads it before writing it, and some path has written it. The second condition
//! leaves out the reads of undefined values, which compilers make freely.

use std::collections::BTreeSet;

use super::effects::{self, Effects};
use super::registers::{FILE, Halves};
use super::{Block, Text};
use crate::codeobject::flow::Address;
use crate::support::graph;

/// ABI: arguments and results are passed from v0 up to here, and this one holds the work-item ID.
const WORK_ITEM_ID: usize = 31;
/// ABI: a kernel starts with its work-item ID in at most this many.
const KERNEL_INPUTS: usize = 3;

/// What an instruction does to the set of lanes that run.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Lanes {
    Same,
    /// Some skip what follows, and so keep the values that it overwrites.
    Part,
    /// Those that ran skip what follows, and those that skipped now run.
    Swap,
    Join,
}

struct Step {
    effects: Effects,
    lanes: Lanes,
    is_call: bool,
}

/// `None` if the code selects among banks of registers, which is not followed.
pub(super) fn live_registers(blocks: &[Block<'_>], is_kernel: bool) -> Option<Vec<(Address, u32)>> {
    if blocks.iter().flat_map(|block| &block.lines).any(|line| line.text.mnemonic == "s_set_vgpr_msb") {
        return None;
    }
    let steps: Vec<Vec<Step>> = blocks.iter().map(steps_of).collect();
    let on_entry = Halves::whole(0..if is_kernel { KERNEL_INPUTS } else { 2 * FILE });
    let written = written_before(blocks, &steps, on_entry);
    let live_after = live_after(blocks, &steps);

    let mut counts = Vec::new();
    for (((block, steps), mut written), live_after) in blocks.iter().zip(&steps).zip(written).zip(live_after)
    {
        let mut around = Vec::with_capacity(steps.len());
        walk_back(steps, live_after, |before, after| around.push((before, after)));
        for ((line, step), (before, after)) in block.lines.iter().zip(steps).zip(around.into_iter().rev()) {
            let reading = (before & written).count();
            written = written | writes_of(step);
            counts.push((line.address, reading.max(((after & written) | step.effects.writes).count())));
        }
    }
    Some(counts)
}

fn steps_of(block: &Block<'_>) -> Vec<Step> {
    let (mut is_indexing, mut is_whole_wave, mut prepared) = (false, false, Halves::default());
    let mut steps = Vec::with_capacity(block.lines.len());
    for text in block.lines.iter().map(|line| line.text) {
        let mut effects = effects::of(text, is_indexing && text.mnemonic.starts_with("v_"));
        if text.mnemonic.starts_with("s_set_gpr_idx_o") {
            is_indexing = text.mnemonic.ends_with("on") && text.operands.contains("SRC0");
        }
        let is_call = ["s_swappc", "s_swap_pc", "s_call"].iter().any(|name| text.mnemonic.starts_with(name));
        // The code does not say what a call or a return passes. That is taken to be what was just written for it.
        if is_call || text.mnemonic.starts_with("s_setpc") || text.mnemonic.starts_with("s_set_pc") {
            effects.reads = leading(prepared) | (prepared & Halves::whole(WORK_ITEM_ID..WORK_ITEM_ID + 1));
            prepared = Halves::default();
        }
        prepared = prepared | effects.writes;
        steps.push(Step { effects, lanes: lanes_of(text, &mut is_whole_wave), is_call });
    }
    steps
}

/// Those of the argument registers that it has, from v0 to the first that it lacks.
fn leading(registers: Halves) -> Halves {
    Halves::whole(0..(0..WORK_ITEM_ID).take_while(|&register| registers.has(register)).count())
}

fn lanes_of(text: Text<'_>, is_whole_wave: &mut bool) -> Lanes {
    let Text { mnemonic, operands, .. } = text;
    let sets_exec = mnemonic.starts_with("s_") && operands.starts_with("exec");
    if (mnemonic.contains("saveexec") || sets_exec) && operands.ends_with("-1") {
        *is_whole_wave = true;
        return Lanes::Same;
    }
    match mnemonic.rsplit_once('_').map_or(mnemonic, |(name, _)| name) {
        "s_and_saveexec" => Lanes::Part,
        "s_andn2_saveexec" | "s_and_not1_saveexec" => Lanes::Swap,
        "s_or_saveexec" => Lanes::Join,
        "s_or" if sets_exec => Lanes::Join,
        "s_mov" if sets_exec && std::mem::take(is_whole_wave) => Lanes::Same,
        "s_mov" | "s_xor" | "s_and" if sets_exec => Lanes::Part,
        name if name.starts_with("v_cmpx") => Lanes::Part,
        _ => Lanes::Same,
    }
}

fn writes_of(step: &Step) -> Halves {
    if step.is_call { Halves::whole(0..WORK_ITEM_ID + 1) } else { step.effects.writes }
}

/// Shows `visit` what is live before and after each step, last first. Returns what is live before them all.
///
/// The compiler drops the branch around a short divergent region, so the way past it is followed here.
fn walk_back(steps: &[Step], at_end: Halves, mut visit: impl FnMut(Halves, Halves)) -> Halves {
    let (mut live, mut at_joins) = (at_end, Vec::new());
    for step in steps.iter().rev() {
        let after = live;
        if matches!(step.lanes, Lanes::Part | Lanes::Swap) {
            live = live | at_joins.pop().unwrap_or(at_end);
        }
        if matches!(step.lanes, Lanes::Join | Lanes::Swap) {
            at_joins.push(live);
        }
        let results = if step.is_call { leading(live) } else { step.effects.writes };
        live = (live - results) | step.effects.reads;
        visit(live, after);
    }
    live
}

/// By block.
fn live_after(blocks: &[Block<'_>], steps: &[Vec<Step>]) -> Vec<Halves> {
    let edges = graph::edges(blocks.iter().map(|block| &block.successors));
    let predecessors = graph::successors(blocks.len(), edges.map(|(from, to)| (to, from)));
    let mut after = vec![Halves::default(); blocks.len()];
    let mut pending = BTreeSet::from_iter(0..blocks.len());
    while let Some(block) = pending.pop_last() {
        let before = walk_back(&steps[block], after[block], |_, _| ());
        pending.extend(predecessors[block].iter().copied().filter(|&from| grow(&mut after[from], before)));
    }
    after
}

/// By block, what may have been written on the way to it.
fn written_before(blocks: &[Block<'_>], steps: &[Vec<Step>], on_entry: Halves) -> Vec<Halves> {
    let own: Vec<Halves> = steps
        .iter()
        .map(|steps| steps.iter().fold(Halves::default(), |all, step| all | writes_of(step)))
        .collect();
    // Registers that the code never names hold nothing of the function's.
    let named = steps.iter().flatten().fold(Halves::default(), |all, step| all | step.effects.writes);
    let inputs = on_entry & (named | Halves::whole(0..WORK_ITEM_ID + 1));
    let mut before = vec![inputs; blocks.len()];
    let mut pending = BTreeSet::from_iter(0..blocks.len());
    while let Some(block) = pending.pop_first() {
        let after = before[block] | own[block];
        pending.extend(blocks[block].successors.iter().copied().filter(|&to| grow(&mut before[to], after)));
    }
    before
}

/// Whether that changed the set.
fn grow(set: &mut Halves, more: Halves) -> bool {
    std::mem::replace(set, *set | more) != *set
}
