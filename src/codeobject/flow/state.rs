//! What is known about the registers at one point of a function.
//!
//! A value covers all that the register can hold, on every path, or it is absent. For a vector register that goes for
//! the lanes that are active. So a call's targets are right or unknown, never a guess.
//!
//! Values only widen: from one number or address, to a progression or a few choices, to absent. [`State::step`] gives
//! each result the value that follows from its sources, or none. [`State::join`] widens a value to cover another path's.
//! A change of EXEC that can switch lanes on forgets the vector registers, since those lanes hold something else.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::memory::Memory;
use super::value::{Value, combined, either, loaded, masked, product, sum};
use crate::codeobject::cfg::Block;
use crate::codeobject::instruction::{
    Address, ExecChange, FIRST_VGPR, FRAME_POINTER, Instruction, Kind, Operand, RETURN_ADDRESS, Register,
    STACK_POINTER,
};

/// A place on the stack, in bytes of one lane.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Slot {
    Absolute(i32),
    FromEntry(i32),
    FromRealigned(i32),
}

impl Slot {
    fn plus(self, bytes: i32) -> Self {
        match self {
            Self::Absolute(offset) => Self::Absolute(offset.wrapping_add(bytes)),
            Self::FromEntry(offset) => Self::FromEntry(offset.wrapping_add(bytes)),
            Self::FromRealigned(offset) => Self::FromRealigned(offset.wrapping_add(bytes)),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    Register(Register),
    Slot(Slot),
}

/// What does not change within a function.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub memory: &'a Memory,
    pub stack_scale: u32,
}

#[derive(Debug, Clone, Default)]
pub struct State {
    values: FxHashMap<Register, Value>,
    /// Scalars parked in the lanes of a vector register, which may itself be copied or spilled.
    /// Nothing else is followed through memory, where a pointer could overwrite it.
    lanes: FxHashMap<Place, Rc<BTreeMap<u32, Value>>>,
    /// The vector registers of the lanes that were last switched off, and the register that holds the mask from before.
    waiting: Option<(Operand, Vec<(Register, Value)>)>,
    /// The register that holds a copy of the present mask.
    saved_mask: Option<Operand>,
}

impl State {
    pub fn on_entry_to_function() -> Self {
        let values = [(STACK_POINTER, Value::Stack(0)), (RETURN_ADDRESS, Value::ReturnAddress)];
        Self { values: values.into_iter().collect(), ..Self::default() }
    }

    pub fn register(&self, register: Register) -> Option<Value> {
        self.values.get(&register).copied()
    }

    pub fn value(&self, operand: Operand) -> Option<Value> {
        match operand {
            Operand::Registers { first, .. } => self.register(first),
            Operand::Constant(bits) => Some(Value::Constant(bits)),
            Operand::Address(address) => Some(Value::Address(address)),
            Operand::Absent => Some(Value::Constant(0)),
            Operand::Exec | Operand::Other => None,
        }
    }

    /// Widens each value to cover `other`'s too. True if anything changed.
    pub fn join(&mut self, other: &Self, memory: &Memory) -> bool {
        let before = (self.values.len(), self.lanes.len());
        let mut has_widened = false;
        self.values.retain(|register, value| {
            let Some(wider) = other.register(*register).and_then(|theirs| either(*value, theirs, memory))
            else {
                return false;
            };
            has_widened |= std::mem::replace(value, wider) != wider;
            true
        });
        self.lanes.retain(|place, own| {
            let Some(theirs) = other.lanes.get(place) else { return false };
            let agrees = |lane: &u32, value: &Value| theirs.get(lane) == Some(value);
            if !Rc::ptr_eq(own, theirs) && !own.iter().all(|(lane, value)| agrees(lane, value)) {
                Rc::make_mut(own).retain(|lane, value| agrees(lane, value));
                has_widened = true;
            }
            true
        });
        has_widened || before != (self.values.len(), self.lanes.len())
    }

    /// Forgets vector registers, where other lanes or a callee may have written them.
    fn forget_vectors(&mut self) {
        self.values.retain(|&register, _| register < FIRST_VGPR);
    }

    /// Keeps what is worth carrying to the next block: of vectors, only what may lead to a table.
    pub fn leave_block(&mut self) {
        let is_offset =
            |value: &Value| matches!(value, Value::Constant(_) | Value::Stack(_) | Value::Private(_));
        self.values.retain(|&register, value| register < FIRST_VGPR || !is_offset(value));
        self.waiting = None;
        self.saved_mask = None;
    }

    /// Remembers the vector registers for the lanes that are now switched off.
    fn set_lanes_aside(&mut self, mask: Operand) {
        let vectors = self.values.iter().filter(|&(&register, _)| register >= FIRST_VGPR);
        self.waiting = Some((mask, vectors.map(|(&register, &value)| (register, value)).collect()));
        self.saved_mask = None;
    }

    /// The slot at which a stack access starts.
    pub fn slot(&self, access: &Instruction, setting: Setting<'_>) -> Option<Slot> {
        let scale = setting.stack_scale as i32;
        let slot = match (self.value(access.sources[0])?, self.value(access.sources[1])?) {
            (Value::Constant(lane), wave) => match wave {
                Value::Constant(offset) => Slot::Absolute(offset as i32 / scale),
                Value::Stack(offset) => Slot::FromEntry(offset / scale),
                Value::Realigned(offset) => Slot::FromRealigned(offset / scale),
                _ => return None,
            }
            .plus(lane as i32),
            (Value::Private(offset), Value::Constant(0)) => Slot::FromEntry(offset),
            (Value::Stack(offset), Value::Constant(0)) if scale == 1 => Slot::FromEntry(offset),
            _ => return None,
        };
        Some(slot.plus(access.offset))
    }

    pub fn run(&mut self, block: &Block, setting: Setting<'_>) {
        for placed in &block.instructions {
            self.step(&placed.instruction, placed.next, setting);
        }
    }

    /// Runs one instruction. `next` is the address after it.
    pub fn step(&mut self, instruction: &Instruction, next: Address, setting: Setting<'_>) {
        let [result, _] = instruction.results;
        let [first, second, third] = instruction.sources;
        if let Some(change) = instruction.exec {
            self.change_lanes(change, result, second);
        }
        let a = self.value(first);
        let b = self.value(second);
        let register = |operand: Operand| operand.registers().next().map(Place::Register);
        let value = match (instruction.kind, a, b) {
            (Kind::Copy, ..) if first.registers().len() == result.registers().len() => {
                return first.registers().zip(result.registers()).for_each(|(from, to)| self.copy(from, to));
            }
            (Kind::Copy, ..) => a,
            (Kind::Add, ..) => sum(a, b),
            (Kind::Subtract, _, Some(Value::Constant(b))) => sum(a, Some(Value::Constant(b.wrapping_neg()))),
            // A dynamic alloca is aligned in the same way, but into another register.
            (Kind::Mask | Kind::MaskOut, Some(Value::Stack(_)), _)
                if result.registers().start == FRAME_POINTER =>
            {
                Some(Value::Realigned(0))
            }
            (Kind::ShiftRight, Some(Value::Stack(offset)), Some(Value::Constant(bits)))
                if bits == setting.stack_scale.ilog2() =>
            {
                Some(Value::Private(offset >> bits))
            }
            (Kind::Mask, ..) => masked(a, b),
            (Kind::Or, ..) => combined(a, b),
            (Kind::Multiply, ..) => product(a, b),
            (Kind::MultiplyAdd, ..) => sum(product(a, b), self.value(third)),
            (Kind::MultiplyOr, ..) => combined(product(a, b), self.value(third)),
            (Kind::Select, Some(a), Some(b)) => either(a, b, setting.memory),
            (Kind::FirstLane, ..) => a.filter(|value| !matches!(value, Value::Stack(_) | Value::Private(_))),
            (Kind::GetPc, ..) => Some(Value::Address(next)),
            (Kind::Load, ..) => {
                return self.load(instruction, sum(a, product(b, self.value(third))), setting.memory);
            }
            // A flat load, unless it is from the stack.
            (Kind::LoadStack(_), Some(Value::Address(_) | Value::Among(_)), _) => {
                return self.load(instruction, a, setting.memory);
            }
            (Kind::WriteLane, _, Some(Value::Constant(lane))) => {
                return self.write_lane(result.registers().start, lane, a);
            }
            (Kind::ReadLane, _, Some(Value::Constant(lane))) => {
                register(first).and_then(|place| self.lanes.get(&place)?.get(&lane).copied())
            }
            (Kind::LoadStack(_) | Kind::StoreStack(_), ..) => {
                return self.transfer(self.slot(instruction, setting), result, third);
            }
            // Results come back in vector registers. A scalar that is read again has been preserved.
            (Kind::Call | Kind::CallRelative, ..) => {
                self.forget_vectors();
                None
            }
            _ => None,
        };
        instruction
            .results
            .iter()
            .flat_map(|result| result.registers())
            .for_each(|register| self.forget(register));
        if let (Some(register), Some(value)) = (result.registers().next(), value) {
            self.values.insert(register, value);
        }
    }

    fn change_lanes(&mut self, change: ExecChange, result: Operand, second_source: Operand) {
        match change {
            ExecChange::Narrow => {}
            ExecChange::SaveAndNarrow => self.set_lanes_aside(result),
            ExecChange::Save => self.saved_mask = Some(result),
            ExecChange::Compare => {
                if let Some(mask) = self.saved_mask {
                    self.set_lanes_aside(mask);
                }
            }
            // A call through a pointer that differs by lane goes round a loop, which serves the waiting lanes next.
            ExecChange::Flip => {
                self.forget_vectors();
                if let Some((_, vectors)) = self.waiting.take().filter(|(mask, _)| *mask == second_source) {
                    self.values.extend(vectors);
                }
            }
            ExecChange::Else | ExecChange::Widen | ExecChange::All | ExecChange::Set | ExecChange::Other => {
                self.forget_vectors();
                self.waiting = None;
                self.saved_mask = None;
            }
        }
    }

    /// Fills each pair of the result's registers with the next pointer from `address` on.
    fn load(&mut self, instruction: &Instruction, address: Option<Value>, memory: &Memory) {
        let registers = instruction.results[0].registers();
        registers.clone().for_each(|register| self.forget(register));
        for (pair, register) in (0..registers.len() as i32 / 2).zip(registers.step_by(2)) {
            let offset = Value::Constant(instruction.offset.wrapping_add(8 * pair) as u32);
            self.values.extend(loaded(sum(address, Some(offset)), memory).map(|pointer| (register, pointer)));
        }
    }

    pub fn forget(&mut self, register: Register) {
        self.values.remove(&register);
        self.lanes.remove(&Place::Register(register));
    }

    fn copy(&mut self, from: Register, to: Register) {
        let value = self.register(from);
        self.copy_lanes(Place::Register(from), Place::Register(to));
        self.values.remove(&to);
        if let Some(value) = value {
            self.values.insert(to, value);
        }
    }

    fn copy_lanes(&mut self, from: Place, to: Place) {
        match self.lanes.get(&from).cloned() {
            Some(lanes) => self.lanes.insert(to, lanes),
            None => self.lanes.remove(&to),
        };
    }

    fn write_lane(&mut self, register: Register, lane: u32, value: Option<Value>) {
        self.values.remove(&register);
        match (value, self.lanes.get_mut(&Place::Register(register))) {
            (None | Some(Value::Constant(_)), Some(lanes)) if lanes.contains_key(&lane) => {
                Rc::make_mut(lanes).remove(&lane);
            }
            (None | Some(Value::Constant(_)), _) => {}
            (Some(value), _) => {
                Rc::make_mut(self.lanes.entry(Place::Register(register)).or_default()).insert(lane, value);
            }
        }
    }

    /// Fills `loaded` from the stack, or writes `stored` to it.
    fn transfer(&mut self, start: Option<Slot>, loaded: Operand, stored: Operand) {
        loaded.registers().for_each(|register| self.forget(register));
        let Some(start) = start else { return };
        let slots = || (0..).map(|word| Place::Slot(start.plus(4 * word)));
        for (register, slot) in loaded.registers().zip(slots()) {
            self.copy_lanes(slot, Place::Register(register));
        }
        for (register, slot) in stored.registers().zip(slots()) {
            self.copy_lanes(Place::Register(register), slot);
        }
    }
}
