//! How many vector registers are live at each instruction.
//!
//! A register is live if some path reads it before writing it, and some path has written it. The second condition
//! leaves out the reads of undefined values, which compilers make freely.

use std::collections::BTreeSet;

use super::registers::RegisterSet;
use crate::codeobject::cfg::{Block, Cfg};
use crate::codeobject::instruction::{Address, ExecChange, FILE, Kind, Span};

/// ABI: arguments and results are passed from v0 up to here, and this one holds the work-item ID.
const WORK_ITEM_ID: u16 = 31;
/// ABI: a kernel starts with its work-item ID in at most this many.
const KERNEL_INPUTS: u16 = 3;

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
    reads: RegisterSet,
    writes: RegisterSet,
    lanes: Lanes,
    is_call: bool,
}

/// `None` if the code selects among banks of registers, which is not followed.
pub(super) fn live_registers(cfg: &Cfg, is_kernel: bool) -> Option<Vec<(Address, u32)>> {
    if cfg.instructions().any(|placed| placed.instruction.kind == Kind::SelectBanks) {
        return None;
    }
    let steps: Vec<Vec<Step>> = cfg.blocks.iter().map(steps_of).collect();
    let on_entry = RegisterSet::whole(0..if is_kernel { KERNEL_INPUTS } else { 2 * FILE });
    let written_before = written_before(&cfg.blocks, &steps, on_entry);
    let live_after = live_after(cfg, &steps);

    let mut counts = Vec::new();
    let mut around = Vec::new();
    for (index, block) in cfg.blocks.iter().enumerate() {
        let mut written = written_before[index];
        walk_back(&steps[index], live_after[index], |before, after| around.push((before, after)));
        for ((placed, step), (before, after)) in
            block.instructions.iter().zip(&steps[index]).zip(around.drain(..).rev())
        {
            let reading = (before & written).count();
            written = written | writes_of(step);
            counts.push((placed.address, reading.max(((after & written) | step.writes).count())));
        }
    }
    Some(counts)
}

fn steps_of(block: &Block) -> Vec<Step> {
    let mut is_indexing = false;
    let mut is_whole_wave = false;
    let mut written_since_call = RegisterSet::default();
    let mut steps = Vec::with_capacity(block.instructions.len());
    for instruction in block.instructions.iter().map(|placed| &*placed.instruction) {
        let mut reads = RegisterSet::of(&instruction.reads);
        let writes = RegisterSet::of(&instruction.writes);
        if let Kind::IndexSource(is_on) = instruction.kind {
            is_indexing = is_on;
        } else if instruction.is_call() || instruction.kind == Kind::Jump {
            // The code does not say what a call or a return passes. That is taken to be what was just written for it.
            let work_item_id = RegisterSet::whole(WORK_ITEM_ID..WORK_ITEM_ID + 1);
            reads = as_arguments(written_since_call) | (written_since_call & work_item_id);
            written_since_call = RegisterSet::default();
        } else if is_indexing && instruction.memory.is_none() {
            reads = RegisterSet::of(Span::tuple_from(&instruction.reads).as_slice());
        }
        written_since_call = written_since_call | writes;
        let lanes = lanes_of(instruction.exec, &mut is_whole_wave);
        steps.push(Step { reads, writes, lanes, is_call: instruction.is_call() });
    }
    steps
}

/// Arguments and results fill the registers from v0 up with no gap, so these are the ones in `registers` that can be any.
fn as_arguments(registers: RegisterSet) -> RegisterSet {
    RegisterSet::whole(
        0..(0..WORK_ITEM_ID).find(|&register| !registers.has(register)).unwrap_or(WORK_ITEM_ID),
    )
}

fn lanes_of(change: Option<ExecChange>, is_whole_wave: &mut bool) -> Lanes {
    match change {
        Some(ExecChange::All) => {
            *is_whole_wave = true;
            Lanes::Same
        }
        // It only restores the mask after an operation on the whole wave.
        Some(ExecChange::Set) if std::mem::take(is_whole_wave) => Lanes::Same,
        Some(
            ExecChange::SaveAndNarrow
            | ExecChange::Compare
            | ExecChange::Narrow
            | ExecChange::Flip
            | ExecChange::Set,
        ) => Lanes::Part,
        Some(ExecChange::Else) => Lanes::Swap,
        Some(ExecChange::Widen) => Lanes::Join,
        Some(ExecChange::Save | ExecChange::Other) | None => Lanes::Same,
    }
}

fn writes_of(step: &Step) -> RegisterSet {
    if step.is_call { RegisterSet::whole(0..WORK_ITEM_ID + 1) } else { step.writes }
}

/// Shows `visit` what is live before and after each step, last first. Returns what is live before them all.
///
/// The compiler drops the branch around a short divergent region, so the way past it is followed here.
fn walk_back(
    steps: &[Step],
    at_end: RegisterSet,
    mut visit: impl FnMut(RegisterSet, RegisterSet),
) -> RegisterSet {
    let mut live = at_end;
    let mut at_joins = Vec::new();
    for step in steps.iter().rev() {
        let after = live;
        if matches!(step.lanes, Lanes::Part | Lanes::Swap) {
            live = live | at_joins.pop().unwrap_or(at_end);
        }
        if matches!(step.lanes, Lanes::Join | Lanes::Swap) {
            at_joins.push(live);
        }
        let results = if step.is_call { as_arguments(live) } else { step.writes };
        live = (live - results) | step.reads;
        visit(live, after);
    }
    live
}

/// By block.
fn live_after(cfg: &Cfg, steps: &[Vec<Step>]) -> Vec<RegisterSet> {
    let predecessors = cfg.predecessors();
    let mut after = vec![RegisterSet::default(); steps.len()];
    let mut pending = BTreeSet::from_iter(0..steps.len());
    while let Some(block) = pending.pop_last() {
        let before = walk_back(&steps[block], after[block], |_, _| ());
        pending.extend(predecessors[block].iter().copied().filter(|&from| grow(&mut after[from], before)));
    }
    after
}

/// By block, what may have been written on the way to it.
fn written_before(blocks: &[Block], steps: &[Vec<Step>], on_entry: RegisterSet) -> Vec<RegisterSet> {
    let own: Vec<RegisterSet> = steps
        .iter()
        .map(|steps| steps.iter().fold(RegisterSet::default(), |all, step| all | writes_of(step)))
        .collect();
    // Registers that the code never names hold nothing of the function's.
    let named = steps.iter().flatten().fold(RegisterSet::default(), |all, step| all | step.writes);
    let inputs = on_entry & (named | RegisterSet::whole(0..WORK_ITEM_ID + 1));
    let mut before = vec![inputs; blocks.len()];
    let mut pending = BTreeSet::from_iter(0..blocks.len());
    while let Some(block) = pending.pop_first() {
        let after = before[block] | own[block];
        pending.extend(blocks[block].successors.iter().copied().filter(|&to| grow(&mut before[to], after)));
    }
    before
}

/// Whether that changed the set.
fn grow(set: &mut RegisterSet, more: RegisterSet) -> bool {
    std::mem::replace(set, *set | more) != *set
}
