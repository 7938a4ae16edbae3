//! What is known about the registers at one point of a function.
//!
//! A value is either known exactly, on every path, or absent; joining two paths keeps what both
//! agree on. So a call's target is right or unknown, never a guess.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::instruction::RETURN_ADDRESS;
use super::instruction::{FIRST_VGPR, FRAME_POINTER, Instruction, Kind, Operand, Register, STACK_POINTER};
use super::memory::{Address, Memory, Slots};

/// The contents of one 32-bit register. A 64-bit address is known by its low half.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Value {
    Constant(u32),
    Address(Address),
    /// An unknown multiple of this.
    Multiple(NonZeroU32),
    /// `base` and `offset`, plus an unknown multiple of `stride`.
    Indexed {
        base: Address,
        offset: u32,
        stride: NonZeroU32,
    },
    /// One of the pointers in these slots of constant memory.
    LoadedFrom(Slots),
    ReturnAddress,
    /// The stack pointer on entry plus this much, in the stack pointer's own unit.
    Stack(i32),
    /// The same as a lane's address, in bytes.
    Private(i32),
    /// A realigned frame pointer plus this much.
    Realigned(i32),
}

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
            Operand::Other => None,
        }
    }

    /// Keeps what `other` agrees with. True if anything was lost.
    pub fn join(&mut self, other: &Self) -> bool {
        let before = (self.values.len(), self.lanes.len());
        let mut lost_lane = false;
        self.values.retain(|register, value| other.values.get(register) == Some(value));
        self.lanes.retain(|place, own| {
            let Some(theirs) = other.lanes.get(place) else { return false };
            let agrees = |lane: &u32, value: &Value| theirs.get(lane) == Some(value);
            if !Rc::ptr_eq(own, theirs) && !own.iter().all(|(lane, value)| agrees(lane, value)) {
                Rc::make_mut(own).retain(|lane, value| agrees(lane, value));
                lost_lane = true;
            }
            true
        });
        lost_lane || before != (self.values.len(), self.lanes.len())
    }

    /// Forgets ordinary vector registers, where other lanes or a callee may have written them.
    pub fn forget_vectors(&mut self) {
        self.values.retain(|&register, _| register < FIRST_VGPR);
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

    /// Runs one instruction. `next` is the address after it.
    pub fn step(&mut self, instruction: &Instruction, next: Address, setting: Setting<'_>) {
        let [result, _] = instruction.results;
        let [first, second, third] = instruction.sources;
        let (a, b) = (self.value(first), self.value(second));
        let register = |operand: Operand| operand.registers().next().map(Place::Register);
        let value = match (instruction.kind, a, b) {
            (Kind::Copy, ..) if first.registers().len() == result.registers().len() => {
                return first.registers().zip(result.registers()).for_each(|(from, to)| self.copy(from, to));
            }
            (Kind::Copy, ..) => a,
            (Kind::Add, ..) => sum(a, b),
            (Kind::Subtract, _, Some(Value::Constant(b))) => sum(a, Some(Value::Constant(b.wrapping_neg()))),
            // A dynamic alloca is aligned in the same way, but into another register.
            (Kind::Mask, Some(Value::Stack(_)), _) if result.registers().start == FRAME_POINTER => {
                Some(Value::Realigned(0))
            }
            (Kind::ShiftRight, Some(Value::Stack(offset)), Some(Value::Constant(bits)))
                if bits == setting.stack_scale.ilog2() =>
            {
                Some(Value::Private(offset >> bits))
            }
            (Kind::Multiply, _, Some(Value::Constant(factor @ ..=0x7fff_ffff))) => {
                NonZeroU32::new(factor).map(Value::Multiple)
            }
            (Kind::GetPc, ..) => Some(Value::Address(next)),
            (Kind::LoadScalar, ..) if result.registers().len() == 2 => {
                load(sum(sum(a, b), Some(Value::Constant(instruction.offset as u32))), setting.memory)
            }
            (Kind::WriteLane, _, Some(Value::Constant(lane))) => {
                return self.write_lane(result.registers().start, lane, a);
            }
            (Kind::ReadLane, _, Some(Value::Constant(lane))) => {
                register(first).and_then(|place| self.lanes.get(&place)?.get(&lane).copied())
            }
            (Kind::LoadStack | Kind::StoreStack, ..) => {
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
            self.set(register, value);
        }
    }

    fn set(&mut self, register: Register, value: Value) {
        // A vector register can hold a different function's address in each lane.
        let is_offset = matches!(value, Value::Constant(_) | Value::Stack(_) | Value::Private(_));
        if register < FIRST_VGPR || is_offset {
            self.values.insert(register, value);
        }
    }

    fn forget(&mut self, register: Register) {
        self.values.remove(&register);
        self.lanes.remove(&Place::Register(register));
    }

    fn copy(&mut self, from: Register, to: Register) {
        let value = self.register(from);
        self.copy_lanes(Place::Register(from), Place::Register(to));
        self.values.remove(&to);
        if let Some(value) = value {
            self.set(to, value);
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

fn sum(a: Option<Value>, b: Option<Value>) -> Option<Value> {
    let (value, addend) = match (a, b) {
        (Some(value), Some(Value::Constant(addend))) | (Some(Value::Constant(addend)), Some(value)) => {
            (value, addend)
        }
        (Some(Value::Address(base)), index) | (index, Some(Value::Address(base))) => {
            let stride = match index {
                Some(Value::Multiple(stride)) => stride,
                None => NonZeroU32::MIN,
                Some(_) => return None,
            };
            return Some(Value::Indexed { base, offset: 0, stride });
        }
        _ => return None,
    };
    Some(match value {
        Value::Constant(bits) => Value::Constant(bits.wrapping_add(addend)),
        Value::Address(address) => Value::Address(address.wrapping_add(addend)),
        Value::Indexed { base, offset, stride } => {
            Value::Indexed { base, offset: offset.wrapping_add(addend), stride }
        }
        Value::Stack(offset) => Value::Stack(offset.wrapping_add_unsigned(addend)),
        Value::Private(offset) => Value::Private(offset.wrapping_add_unsigned(addend)),
        Value::Realigned(offset) => Value::Realigned(offset.wrapping_add_unsigned(addend)),
        Value::Multiple(_) | Value::LoadedFrom(_) | Value::ReturnAddress => return None,
    })
}

/// The pointer that lies at `address`.
fn load(address: Option<Value>, memory: &Memory) -> Option<Value> {
    match address? {
        Value::Address(slot) if memory.got.contains(&slot) => {
            memory.pointers.get(&slot).copied().map(Value::Address)
        }
        Value::Address(slot) if memory.is_constant(slot) => {
            Some(Value::LoadedFrom(Slots { first: slot, end: slot + 1, stride: NonZeroU32::MIN }))
        }
        Value::Indexed { base, offset, stride } => {
            let table = memory.table_at(base, stride)?;
            let field =
                (i64::from(base - table.start) + i64::from(offset as i32)).rem_euclid(stride.get().into());
            Some(Value::LoadedFrom(Slots {
                first: table.start.wrapping_add(field as u32),
                end: table.end,
                stride,
            }))
        }
        _ => None,
    }
}
