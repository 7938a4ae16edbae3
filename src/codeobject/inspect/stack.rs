//! Finds a function's scratch instructions, and the place in the frame that each reaches.

use rustc_hash::FxHashMap;

use super::effects;
use super::registers::{FILE, Halves};
use super::{Block, Subject, Text};
use crate::codeobject::flow::{FRAME_POINTER, Operand, STACK_POINTER, offset_in, operand};

pub struct Access {
    pub block: usize,
    pub position: usize,
    pub is_store: bool,
    pub words: u32,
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
    descriptor: u16,
    /// The frame is reached through s33, or from 0 in a kernel, and s32 points past it.
    is_stack_pointer_moved: bool,
    bases: FxHashMap<u16, Base>,
}

pub(super) fn accesses(blocks: &[Block<'_>], subject: &Subject<'_>) -> Vec<Access> {
    let entry = || blocks.iter().take(1).flat_map(|block| &block.lines).map(|line| line.text);
    let mut scanner = Scanner {
        subject,
        descriptor: if subject.is_kernel { descriptor_of_kernel(entry()) } else { 0 },
        is_stack_pointer_moved: subject.is_kernel
            || entry().any(|text| text.operands.starts_with("s33, s32")),
        bases: FxHashMap::default(),
    };
    let (mut found, mut written) = (Vec::new(), Halves::default());
    for (number, block) in blocks.iter().enumerate() {
        scanner.bases.clear();
        let is_prologue = number == 0 && !subject.is_kernel;
        let mut is_whole_wave = false;
        for (position, line) in block.lines.iter().enumerate() {
            if let Some((access, data)) = scanner.access(line.text) {
                let is_callers = is_prologue && access.is_store && (data & written).count() == 0;
                let saves_register =
                    is_callers && (is_whole_wave || data.first().is_some_and(is_callee_saved));
                found.push(Access { block: number, position, saves_register, ..access });
            }
            scanner.follow(line.text);
            if is_prologue {
                written = written | effects::of(line.text, false).writes;
                if line.text.mnemonic.contains("saveexec") || line.text.operands.starts_with("exec") {
                    is_whole_wave = line.text.operands.ends_with("-1");
                }
            }
        }
    }
    found
}

/// ABI: v40 to v47, every other eight after those, and a32 on.
fn is_callee_saved(register: usize) -> bool {
    if register < FILE { register >= 40 && register / 8 % 2 == 1 } else { register >= FILE + 32 }
}

/// A kernel is given it in `s[0:3]`, and may move it out of the way before it adds its wave's offset.
fn descriptor_of_kernel<'a>(mut entry: impl Iterator<Item = Text<'a>>) -> u16 {
    let decided = entry.find_map(|text| {
        let (target, source) = text.operands.split_once(", ")?;
        let target = operand(target).registers();
        if text.mnemonic == "s_mov_b64" && source == "s[0:1]" {
            Some(target.start)
        } else {
            target.contains(&0).then_some(0)
        }
    });
    decided.unwrap_or(0)
}

impl Scanner<'_> {
    /// Also the registers that it loads or stores.
    fn access(&self, text: Text<'_>) -> Option<(Access, Halves)> {
        let (family, operation) = text.mnemonic.split_once('_')?;
        let is_store = operation.starts_with("store");
        if !matches!(family, "buffer" | "scratch") || !(is_store || operation.starts_with("load")) {
            return None;
        }
        let parts: Vec<&str> = text.operands.split(", ").collect();
        let (data, vector, scalar) = match (family, &parts[..]) {
            ("buffer", &[data, vector, descriptor, scalar, ..]) => {
                let is_scratch = operand(descriptor).registers().start == self.descriptor;
                (is_scratch && self.subject.stack_scale > 1).then_some((data, vector, scalar))?
            }
            ("scratch", &[vector, data, scalar, ..]) if is_store => (data, vector, scalar),
            ("scratch", &[data, vector, scalar, ..]) => (data, vector, scalar),
            _ => return None,
        };
        let base = self.value(operand(scalar)).filter(|_| operand(vector) == Operand::Absent);
        let scale = i64::from(self.subject.stack_scale.max(1));
        let data = Halves::named_in(data);
        let access = Access {
            block: 0,
            position: 0,
            is_store,
            words: data.count(),
            offset: base.map(|base| base.offset / scale + i64::from(offset_in(text.operands))),
            is_outgoing: base.is_some_and(|base| base.is_outgoing),
            saves_register: false,
            is_marked_spill: text.is_marked_spill,
        };
        Some((access, data))
    }

    fn value(&self, operand: Operand) -> Option<Base> {
        let at = |offset| Some(Base { offset, is_outgoing: false });
        match operand {
            Operand::Absent => at(0),
            Operand::Constant(bits) => at(bits.cast_signed().into()),
            Operand::Registers { first, .. } if self.bases.contains_key(&first) => {
                self.bases.get(&first).copied()
            }
            Operand::Registers { first: STACK_POINTER, .. } => {
                Some(Base { offset: 0, is_outgoing: self.is_stack_pointer_moved })
            }
            Operand::Registers { first: FRAME_POINTER, .. } if !self.subject.is_kernel => at(0),
            _ => None,
        }
    }

    /// An offset too large for an instruction is put in a scalar register just before.
    fn follow(&mut self, text: Text<'_>) {
        let mut operands = text.operands.split(", ").map(operand);
        let target = operands.next().unwrap_or_default().registers();
        if target.is_empty()
            || (!self.subject.is_kernel && [STACK_POINTER, FRAME_POINTER].contains(&target.start))
        {
            return;
        }
        let mut next = || self.value(operands.next()?);
        let value = match text.mnemonic {
            _ if target.start == STACK_POINTER => None,
            "s_mov_b32" | "s_movk_i32" => next(),
            "s_add_i32" | "s_add_u32" | "s_add_co_i32" => next().zip(next()).map(|(one, other)| Base {
                offset: one.offset.saturating_add(other.offset),
                is_outgoing: one.is_outgoing || other.is_outgoing,
            }),
            _ => None,
        };
        target.clone().for_each(|register| _ = self.bases.remove(&register));
        self.bases.extend(value.map(|value| (target.start, value)));
    }
}
