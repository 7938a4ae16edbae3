//! Operations that only take values apart or put them together. Their results are their operands' own registers.
//!
//! Upstream: `REG_SEQUENCE`, subregister copies and source modifiers, none of which outlives coalescing.

use std::ops::Range;

use super::code::Register;
use crate::ir::facts::MOST_WORDS;
use crate::ir::llvm::ir::{Layout, Opcode, Shape, Type, Value};

/// The register that holds each word of a value. A constant or undefined word has none.
pub type Words = Vec<Option<Register>>;

/// The words that a value takes. Elements of 16 bits are packed, and narrower ones are not.
pub fn word_count<'m>(layout: &Layout<'m>, ty: Type<'m>) -> u32 {
    let count = match ty.shape() {
        Shape::Vector { element, length } if has_own_word(element) => length,
        Shape::Array { .. } | Shape::Struct => crate::ir::facts::words(layout, ty),
        _ => layout.bits(ty).div_ceil(32),
    };
    count.min(MOST_WORDS.into()) as u32
}

fn has_own_word(element: Type<'_>) -> bool {
    (1..=8).contains(&element.integer_bits())
}

/// Whether it is an operation on vectors that treats each element alone.
pub fn is_by_element(value: Value<'_>, opcode: Opcode) -> bool {
    use Opcode::*;
    if !matches!(value.ty().shape(), Shape::Vector { .. }) {
        return false;
    }
    match opcode {
        Call => value.intrinsic().is_some() && !value.is_intrinsic_among(&["amdgcn.", "vector.", "masked."]),
        Load | Phi | BitCast | Freeze | InsertElement | ShuffleVector | ExtractValue | AtomicRMW | Invoke => {
            false
        }
        _ => true,
    }
}

/// Whether a vector of bytes keeps four to a register, as it does unless it is computed with outside its block.
///
/// Upstream: the `LiveRegOptimizer` of `AMDGPULateCodeGenPrepare`.
pub fn stays_packed(value: Value<'_>) -> bool {
    let computes = |other: Value<'_>| other.opcode().is_some_and(|opcode| is_by_element(other, opcode));
    match value.opcode() {
        // One word of them can be computed with in place.
        Some(Opcode::Phi | Opcode::Load) if is_word_of_bytes(value.ty()) => true,
        Some(Opcode::Phi) => !value.operands().chain(value.users()).any(computes),
        Some(Opcode::Load) => !value.users().any(|user| computes(user) && user.block() != value.block()),
        _ => value.intrinsic().is_some(),
    }
}

/// Whether a computed vector of bytes is put in one register, to leave its block in.
pub fn is_packed_for_other_blocks(value: Value<'_>) -> bool {
    is_word_of_bytes(value.ty())
        && value.users().any(|user| user.is(Opcode::Phi) || user.block() != value.block())
}

fn is_word_of_bytes(ty: Type<'_>) -> bool {
    matches!(ty.shape(), Shape::Vector { element, length: ..=4 } if element.integer_bits() == 8)
}

pub trait Registers<'m> {
    fn words(&self, value: Value<'m>) -> Words;
    /// A new register for `value` that holds parts of others.
    fn pack(&mut self, value: Value<'m>, parts: &[Register]) -> Register;
}

/// `None` for an operation that computes something.
pub fn rearranged<'m>(
    layout: &Layout<'m>,
    value: Value<'m>,
    opcode: Opcode,
    registers: &mut impl Registers<'m>,
) -> Option<Words> {
    use Opcode::*;
    let first = value.operand(0)?;
    let count = || word_count(layout, value.ty()) as usize;
    let is_narrowed_vector =
        || matches!(value.ty().shape(), Shape::Vector { .. }) || value.ty().integer_bits() == 1;
    let mut words = match opcode {
        BitCast => regrouped(value, registers.words(first), count(), registers),
        Freeze | FNeg => registers.words(first),
        Call if value.is_intrinsic_among(&["fabs."]) => registers.words(first),
        Trunc if !is_narrowed_vector() => registers.words(first),
        // A wide integer is split into halves, and one that is known to be zero takes no register.
        ZExt if first.ty().integer_bits() == 64 => registers.words(first),
        PtrToInt | IntToPtr | AddrSpaceCast if word_count(layout, first.ty()) as usize >= count() => {
            registers.words(first)
        }
        ExtractValue => {
            let start = field_start(layout, first.ty(), value.indices());
            registers.words(first).into_iter().skip(start).collect()
        }
        InsertValue => {
            let mut words = registers.words(first);
            let start = field_start(layout, first.ty(), value.indices());
            words
                .iter_mut()
                .skip(start)
                .zip(registers.words(value.operand(1)?))
                .for_each(|(word, new)| *word = new);
            words
        }
        ExtractElement => {
            let lanes = Lanes::of(layout, first)?;
            let index = value.operand(1)?.unsigned()?;
            lanes.element(&registers.words(first), index).to_vec()
        }
        InsertElement => {
            let index = value.operand(2)?.unsigned()?;
            let mut words = registers.words(first);
            let element = registers.words(value.operand(1)?);
            Lanes::of(layout, value)?.insert(&mut words, index, &element, registers);
            words
        }
        ShuffleVector => shuffled(layout, value, registers)?,
        _ => return None,
    };
    words.resize(count(), None);
    Some(words)
}

/// The bits of `words`, in `count` words. The counts differ where one side is a vector of bytes.
fn regrouped<'m>(value: Value<'m>, words: Words, count: usize, registers: &mut impl Registers<'m>) -> Words {
    if words.is_empty() || count == 0 {
        return words;
    }
    if count >= words.len() {
        return (0..count).map(|index| words[index * words.len() / count]).collect();
    }
    let mut joined = Words::new();
    for group in words.chunks(words.len().div_ceil(count)) {
        let mut parts: Vec<Register> = group.iter().flatten().copied().collect();
        parts.dedup();
        joined.push(if parts.len() > 1 { Some(registers.pack(value, &parts)) } else { parts.pop() });
    }
    joined
}

fn shuffled<'m>(layout: &Layout<'m>, value: Value<'m>, registers: &mut impl Registers<'m>) -> Option<Words> {
    let length = Lanes::of(layout, value.operand(0)?)?.length.max(1);
    let sources = [registers.words(value.operand(0)?), registers.words(value.operand(1)?)];
    let lanes = Lanes::of(layout, value)?;
    let mut words = vec![None; word_count(layout, value.ty()) as usize];
    for (index, chosen) in (0..).zip(value.shuffle_mask()) {
        let element =
            chosen.and_then(|at| Some(lanes.element(sources.get((at / length) as usize)?, at % length)));
        lanes.insert(&mut words, index, element.unwrap_or_default(), registers);
    }
    Some(words)
}

/// Where the elements of a vector lie among its words.
pub struct Lanes<'m> {
    vector: Value<'m>,
    element_bits: u64,
    length: u64,
}

impl<'m> Lanes<'m> {
    pub fn of(layout: &Layout<'m>, vector: Value<'m>) -> Option<Self> {
        let Shape::Vector { element, length } = vector.ty().shape() else { return None };
        let element_bits = if has_own_word(element) { 32 } else { layout.bits(element).max(1) };
        Some(Self { vector, element_bits, length })
    }

    /// The elements in runs that share no word, as far as words are followed.
    pub fn groups(&self) -> impl Iterator<Item = Range<u64>> {
        let per_word = (32 / self.element_bits).max(1);
        let followed = self.length.min(u64::from(MOST_WORDS) * 32 / self.element_bits);
        (0..followed).step_by(per_word as usize).map(move |first| first..followed.min(first + per_word))
    }

    pub fn range(&self, elements: Range<u64>) -> Range<usize> {
        let start = elements.start.saturating_mul(self.element_bits) / 32;
        start as usize..elements.end.saturating_mul(self.element_bits).div_ceil(32) as usize
    }

    pub fn elements<'w>(&self, words: &'w Words, elements: Range<u64>) -> &'w [Option<Register>] {
        words.get(self.range(elements)).unwrap_or_default()
    }

    fn element<'w>(&self, words: &'w Words, index: u64) -> &'w [Option<Register>] {
        self.elements(words, index..index.saturating_add(1))
    }

    fn insert(
        &self,
        words: &mut Words,
        index: u64,
        element: &[Option<Register>],
        registers: &mut impl Registers<'m>,
    ) {
        for (word, &new) in words
            .get_mut(self.range(index..index.saturating_add(1)))
            .unwrap_or_default()
            .iter_mut()
            .zip(element)
        {
            *word = match (*word, new) {
                _ if self.element_bits >= 32 => new,
                (Some(old), Some(new)) if old != new => Some(registers.pack(self.vector, &[old, new])),
                (old, new) => old.or(new),
            };
        }
    }
}

fn field_start<'m>(layout: &Layout<'m>, mut ty: Type<'m>, indices: &[u32]) -> usize {
    let mut start = 0_usize;
    for &index in indices {
        let before = if let Shape::Array { element, .. } = ty.shape() {
            ty = element;
            word_count(layout, element) as usize * index as usize
        } else {
            let fields = ty.fields();
            ty = ty.fields().nth(index as usize).unwrap_or(ty);
            fields.take(index as usize).map(|field| word_count(layout, field) as usize).sum()
        };
        start = start.saturating_add(before);
    }
    start
}
