//! Finds a function's scratch instructions, and the place in the frame that each reaches.

use rustc_hash::FxHashMap;

use super::Subject;
use super::registers::RegisterSet;
use crate::codeobject::cfg::Placed;
use crate::codeobject::instruction::{
    Address, Addressing, ExecChange, FILE, FRAME_POINTER, Instruction, Kind, Operand, Register,
    STACK_POINTER, Span,
};

pub struct Access {
    pub block: usize,
    pub address: Address,
    pub is_store: bool,
    /// The registers that it loads or stores.
    pub data: Span,
    /// In bytes from the frame's start. `None` if a vector register or a computed value goes into it.
    pub offset: Option<i64>,
    /// It lies above the frame, where a callee finds its arguments.
    pub is_outgoing: bool,
    /// It stores a register that still holds the caller's value.
    pub saves_register: bool,
    pub is_marked_spill: Option<bool>,
}

/// A scalar register's value, in units of the stack pointer from the frame's start.
#[derive(Clone, Copy)]
struct Base {
    offset: i64,
    is_outgoing: bool,
}

struct Scanner<'a> {
    subject: &'a Subject<'a>,
    /// The first of the four SGPRs that describe scratch to a buffer instruction.
    descriptor: Register,
    /// The frame is reached through s33, or from 0 in a kernel, and s32 points past it.
    is_stack_pointer_moved: bool,
    bases: FxHashMap<Register, Base>,
}

pub(super) fn accesses(subject: &Subject<'_>) -> Vec<Access> {
    let entry = subject.cfg.blocks.first().map_or(&[][..], |block| &block.instructions);
    let moves_stack_pointer = subject.is_kernel || entry.iter().any(sets_frame_pointer);
    let mut scanner = Scanner {
        subject,
        descriptor: if subject.is_kernel { descriptor_of_kernel(entry) } else { 0 },
        is_stack_pointer_moved: false,
        bases: FxHashMap::default(),
    };
    let mut found = Vec::new();
    let mut written = RegisterSet::default();
    let mut is_whole_wave = false;
    for (number, block) in subject.cfg.blocks.iter().enumerate() {
        scanner.bases.clear();
        let is_prologue = number == 0 && !subject.is_kernel;
        scanner.is_stack_pointer_moved = moves_stack_pointer && !is_prologue;
        for placed in &block.instructions {
            let instruction = &*placed.instruction;
            if let Some(access) = scanner.access(number, placed) {
                let is_callers = is_prologue
                    && access.is_store
                    && !access.data.registers().any(|register| written.has(register));
                let saves_register = is_callers && (is_whole_wave || is_callee_saved(access.data.first));
                found.push(Access { saves_register, ..access });
            }
            scanner.follow(instruction);
            // Up to LLVM 15, the first save and the last restore go through s32 while it is at the frame's start.
            if moves_stack_pointer
                && !subject.is_kernel
                && instruction.results[0].registers().start == STACK_POINTER
            {
                scanner.is_stack_pointer_moved = !instruction.lowers_stack_pointer();
            }
            if is_prologue {
                written = written | RegisterSet::of(&instruction.writes);
                if !matches!(instruction.exec, None | Some(ExecChange::Save | ExecChange::Compare)) {
                    is_whole_wave = instruction.exec == Some(ExecChange::All);
                }
            }
        }
    }
    found
}

fn sets_frame_pointer(placed: &Placed) -> bool {
    placed.instruction.results[0].registers().start == FRAME_POINTER
        && placed.instruction.sources[0].registers().start == STACK_POINTER
}

/// ABI: v40 to v47, every other eight after those, and a32 on.
fn is_callee_saved(register: u16) -> bool {
    if register < FILE { register >= 40 && register / 8 % 2 == 1 } else { register >= FILE + 32 }
}

/// A kernel is given it in `s[0:3]`, and may move it out of the way before it adds its wave's offset.
fn descriptor_of_kernel(entry: &[Placed]) -> Register {
    for Instruction { kind, results, sources, .. } in entry.iter().map(|placed| &*placed.instruction) {
        if *kind == Kind::Copy && sources[0].registers() == (0..2) && results[0].span().is_none() {
            return results[0].registers().start;
        }
        if results[0].registers().contains(&0) {
            break;
        }
    }
    0
}

impl Scanner<'_> {
    fn access(&self, block: usize, placed: &Placed) -> Option<Access> {
        let instruction = &*placed.instruction;
        let (Kind::LoadStack(addressing) | Kind::StoreStack(addressing)) = instruction.kind else {
            return None;
        };
        let is_scratch = match addressing {
            Addressing::Scratch => true,
            Addressing::Buffer(descriptor) => descriptor == self.descriptor && self.subject.stack_scale > 1,
            Addressing::Flat => false,
        };
        if !is_scratch {
            return None;
        }
        let data = instruction.stack_data()?.span()?;
        let [lane_offset, wave_offset, _] = instruction.sources;
        let base = if lane_offset == Operand::Absent { self.value(wave_offset) } else { None };
        let scale = i64::from(self.subject.stack_scale.max(1));
        Some(Access {
            block,
            address: placed.address,
            is_store: matches!(instruction.kind, Kind::StoreStack(_)),
            data,
            offset: base.map(|base| base.offset / scale + i64::from(instruction.offset)),
            is_outgoing: base.is_some_and(|base| base.is_outgoing),
            saves_register: false,
            is_marked_spill: (self.subject.is_marked_spill)(placed.address),
        })
    }

    fn value(&self, operand: Operand) -> Option<Base> {
        let in_frame = |offset| Some(Base { offset, is_outgoing: false });
        match operand {
            Operand::Absent => in_frame(0),
            Operand::Constant(bits) => in_frame(bits.cast_signed().into()),
            Operand::Registers { first, .. } if self.bases.contains_key(&first) => {
                self.bases.get(&first).copied()
            }
            Operand::Registers { first: STACK_POINTER, .. } => {
                Some(Base { offset: 0, is_outgoing: self.is_stack_pointer_moved })
            }
            Operand::Registers { first: FRAME_POINTER, .. } if !self.subject.is_kernel => in_frame(0),
            _ => None,
        }
    }

    /// An offset too large for an instruction is put in a scalar register just before.
    fn follow(&mut self, instruction: &Instruction) {
        let [result, carry] = instruction.results;
        let [first, second, _] = instruction.sources;
        let target = result.registers();
        let is_reserved =
            target.start == STACK_POINTER || (target.start == FRAME_POINTER && !self.subject.is_kernel);
        let value = match instruction.kind {
            _ if is_reserved || target.len() != 1 || result.span().is_some() => None,
            Kind::Copy => self.value(first),
            Kind::Add => self.value(first).zip(self.value(second)).map(|(one, other)| Base {
                offset: one.offset.saturating_add(other.offset),
                is_outgoing: one.is_outgoing || other.is_outgoing,
            }),
            _ => None,
        };
        if !self.bases.is_empty() {
            for register in target.clone().chain(carry.registers()) {
                self.bases.remove(&register);
            }
        }
        self.bases.extend(value.map(|value| (target.start, value)));
    }
}
