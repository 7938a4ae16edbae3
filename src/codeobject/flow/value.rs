//! What a register can be known to hold, and the arithmetic on that.

use super::memory::Memory;
use crate::codeobject::instruction::Address;
use crate::support::number::greatest_divisor;
use crate::target::STACK_ALIGN;

/// A pointer that can come from more places than this is unknown.
const MOST_CHOICES: usize = 6;

/// The contents of one 32-bit register. A 64-bit address is known by its low half.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Value {
    Constant(u32),
    Address(Address),
    /// A number that is not known in full, as a scaled index is not.
    Index(Progression),
    /// One of several addresses.
    Among(Choices),
    /// The pointer that lies at one of several addresses.
    LoadedFrom(Choices),
    ReturnAddress,
    /// The stack pointer on entry plus this much, in the stack pointer's own unit.
    Stack(i32),
    /// A lane's address of the stack pointer on entry, plus this many bytes.
    Private(i32),
    /// A realigned frame pointer plus this much.
    Realigned(i32),
}

/// `offset`, plus any multiple of `stride`. With a stride of 0 it is just `offset`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Progression {
    pub offset: i32,
    pub stride: u32,
}

impl Progression {
    const ANY: Self = Self { offset: 0, stride: 1 };

    fn new(offset: i32, stride: u32) -> Self {
        // One spelling for each set of numbers, so that a loop comes to rest.
        let offset = i64::from(offset).checked_rem_euclid(stride.into()).map_or(offset, |rest| rest as i32);
        Self { offset, stride }
    }

    /// That of a number. What is not known can be any.
    fn of(value: Option<Value>) -> Option<Self> {
        match value {
            None => Some(Self::ANY),
            Some(Value::Constant(bits)) => Some(Self { offset: bits as i32, stride: 0 }),
            Some(Value::Index(index)) => Some(index),
            Some(_) => None,
        }
    }

    fn into_value(self) -> Option<Value> {
        match self.stride {
            0 => Some(Value::Constant(self.offset as u32)),
            1 => None,
            _ => Some(Value::Index(self)),
        }
    }

    fn plus(self, other: Self) -> Self {
        Self::new(self.offset.wrapping_add(other.offset), common_stride(self.stride, other.stride))
    }

    /// The smallest that holds both.
    fn covering(self, other: Self) -> Self {
        let stride = common_stride(self.stride, other.stride);
        Self::new(self.offset, common_stride(stride, self.offset.abs_diff(other.offset)))
    }
}

fn common_stride(one: u32, other: u32) -> u32 {
    greatest_divisor(one.into(), other.into()) as u32
}

/// Some addresses: one that the code computes from a symbol, and what it adds to that.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slots {
    pub base: Address,
    pub index: Progression,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Choices {
    count: u8,
    list: [Slots; MOST_CHOICES],
}

impl Choices {
    fn of(value: Option<Value>) -> Option<Self> {
        match value? {
            Value::Address(base) => Self::new(vec![Slots { base, index: Progression::default() }]),
            Value::Among(choices) => Some(choices),
            _ => None,
        }
    }

    fn new(mut slots: Vec<Slots>) -> Option<Self> {
        slots.sort_unstable();
        slots.dedup();
        let mut choices = Self { count: u8::try_from(slots.len()).ok()?, ..Self::default() };
        choices.list.get_mut(..slots.len())?.copy_from_slice(&slots);
        Some(choices)
    }

    pub fn slots(&self) -> &[Slots] {
        &self.list[..self.count.into()]
    }

    fn plus(mut self, index: Progression) -> Self {
        for slots in &mut self.list[..self.count.into()] {
            slots.index = slots.index.plus(index);
        }
        self
    }

    /// Three or more places in one variable become a progression, as a pointer that walks a table does.
    fn union(self, other: Self, memory: &Memory) -> Option<Self> {
        let variable =
            |slots: &Slots| memory.variable_at(slots.base).map_or(slots.base, |extent| extent.start);
        let mut all = [self.slots(), other.slots()].concat();
        all.sort_unstable();
        all.dedup();
        let mut merged = Vec::new();
        for same in all.chunk_by(|one, other| variable(one) == variable(other)) {
            if same.len() < 3 && same.iter().all(|slots| slots.index.stride == 0) {
                merged.extend(same);
                continue;
            }
            let base = same[0].base;
            let from_base =
                |slots: &Slots| slots.index.plus(Progression::new(slots.base.wrapping_sub(base) as i32, 0));
            merged.push(Slots { base, index: same.iter().map(from_base).reduce(Progression::covering)? });
        }
        Self::new(merged)
    }
}

/// What is known of a value that is one of these two.
pub fn either(a: Value, b: Value, memory: &Memory) -> Option<Value> {
    match (a, b) {
        _ if a == b => Some(a),
        (Value::LoadedFrom(a), Value::LoadedFrom(b)) => a.union(b, memory).map(Value::LoadedFrom),
        (Value::Constant(_) | Value::Index(_), _) => {
            Progression::of(Some(a))?.covering(Progression::of(Some(b))?).into_value()
        }
        _ => Choices::of(Some(a))?.union(Choices::of(Some(b))?, memory).map(Value::Among),
    }
}

pub fn sum(a: Option<Value>, b: Option<Value>) -> Option<Value> {
    if let (Some(value), Some(Value::Constant(addend))) | (Some(Value::Constant(addend)), Some(value)) =
        (a, b)
    {
        match value {
            Value::Constant(bits) => return Some(Value::Constant(bits.wrapping_add(addend))),
            Value::Address(address) => return Some(Value::Address(address.wrapping_add(addend))),
            Value::Stack(offset) => return Some(Value::Stack(offset.wrapping_add_unsigned(addend))),
            Value::Private(offset) => return Some(Value::Private(offset.wrapping_add_unsigned(addend))),
            Value::Realigned(offset) => return Some(Value::Realigned(offset.wrapping_add_unsigned(addend))),
            _ => {}
        }
    }
    match (Progression::of(a), Progression::of(b)) {
        (Some(a), Some(b)) => a.plus(b).into_value(),
        (Some(index), None) => Some(Value::Among(Choices::of(b)?.plus(index))),
        (None, Some(index)) => Some(Value::Among(Choices::of(a)?.plus(index))),
        (None, None) => None,
    }
}

pub fn product(a: Option<Value>, b: Option<Value>) -> Option<Value> {
    let (index, factor) = match (a, b) {
        // `v_lshl_add_u64` with a shift of 0 is how some processors add to an address.
        (value, Some(Value::Constant(1))) => return value,
        (index, Some(Value::Constant(factor))) | (Some(Value::Constant(factor)), index) => {
            (index, factor as i32)
        }
        _ => return None,
    };
    let Progression { offset, stride } = Progression::of(index)?;
    let stride = stride.checked_mul(factor.unsigned_abs()).filter(|&stride| stride <= i32::MAX as u32)?;
    Progression::new(offset.wrapping_mul(factor), stride).into_value()
}

/// A bitwise `and`. It leaves a multiple of the lowest bit that the mask keeps.
pub fn masked(a: Option<Value>, b: Option<Value>) -> Option<Value> {
    match (a, b) {
        (Some(Value::Constant(a)), Some(Value::Constant(b))) => Some(Value::Constant(a & b)),
        (number, Some(Value::Constant(mask))) | (Some(Value::Constant(mask)), number) => {
            let Progression { offset, stride } = Progression::of(number)?;
            let zeros = (offset as u32 | stride).trailing_zeros().max(mask.trailing_zeros());
            if zeros < 31 { Progression::new(0, 1 << zeros).into_value() } else { None }
        }
        _ => None,
    }
}

/// A bitwise `or` of two numbers, which compilers write for a sum whose bits do not overlap.
pub fn combined(a: Option<Value>, b: Option<Value>) -> Option<Value> {
    if let (Some(value), Some(Value::Constant(bits))) | (Some(Value::Constant(bits)), Some(value)) = (a, b)
        && u64::from(bits) < STACK_ALIGN
    {
        // The stack pointer is aligned on entry, so these bits are those of the offset.
        match value {
            Value::Stack(offset) => return Some(Value::Stack(offset | bits as i32)),
            Value::Private(offset) => return Some(Value::Private(offset | bits as i32)),
            _ => {}
        }
    }
    let a = Progression::of(a)?;
    let b = Progression::of(b)?;
    let known_bits = (a.stride | b.stride).trailing_zeros();
    Progression::new(a.offset | b.offset, 1_u32.checked_shl(known_bits).unwrap_or(0)).into_value()
}

/// The pointer that lies at `address`.
pub fn loaded(address: Option<Value>, memory: &Memory) -> Option<Value> {
    match address? {
        Value::Address(slot) if memory.got.contains(&slot) => {
            memory.pointers.get(&slot).copied().map(Value::Address)
        }
        _ => Choices::of(address).map(Value::LoadedFrom),
    }
}
