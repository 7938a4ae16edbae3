//! Operations that only take values apart or put them together. Their results are their operands' own registers.
//!
//! Upstream: `REG_SEQUENCE`, subregister copies and source modifiers, none of which outlives coalescing.

use super::code::Register;
use crate::ir::facts::MOST_WORDS;
use crate::ir::llvm::ir::{Layout, Opcode, Shape, Type, Value};

/// The register that holds each word of a value. A constant or undefined word has none.
pub type Words = Vec<Option<Register>>;

/// The words that a value takes. Narrow elements are packed, except for conditions.
pub fn word_count<'m>(layout: &Layout<'m>, ty: Type<'m>) -> u32 {
    let count = match ty.shape() {
        Shape::Vector { element, length } if element.integer_bits() == 1 => length,
        Shape::Array { .. } | Shape::Struct => crate::ir::facts::words(layout, ty),
        _ => layout.bits(ty).div_ceil(32),
    };
    count.min(MOST_WORDS.into()) as u32
}

pub trait Registers<'m> {
    fn words(&self, value: Value<'m>) -> Words;
    /// A new register for `value` that holds parts of two others.
    fn pack(&mut self, value: Value<'m>, parts: [Register; 2]) -> Register;
}

/// `None` for an operation that computes something.
pub fn rearranged<'m>(
    layout: &Layout<'m>,
    value: Value<'m>,
    registers: &mut impl Registers<'m>,
) -> Option<Words> {
    use Opcode::*;
    let first = value.operand(0)?;
    let count = word_count(layout, value.ty()) as usize;
    let is_narrowed_vector =
        || matches!(value.ty().shape(), Shape::Vector { .. }) || value.ty().integer_bits() == 1;
    let mut words = match value.opcode()? {
        BitCast | Freeze | FNeg => registers.words(first),
        Call if value.is_intrinsic_among(&["fabs."]) => registers.words(first),
        Trunc if !is_narrowed_vector() => registers.words(first),
        PtrToInt | IntToPtr | AddrSpaceCast if word_count(layout, first.ty()) as usize >= count => {
            registers.words(first)
        }
        ExtractValue => {
            let start = field_start(layout, first.ty(), value.indices());
            registers.words(first).into_iter().skip(start).collect()
        }
        InsertValue => {
            let (mut words, start) =
                (registers.words(first), field_start(layout, first.ty(), value.indices()));
            words
                .iter_mut()
                .skip(start)
                .zip(registers.words(value.operand(1)?))
                .for_each(|(word, new)| *word = new);
            words
        }
        ExtractElement => {
            let lanes = Lanes::of(layout, first)?;
            lanes.element(&registers.words(first), value.operand(1)?.unsigned()?)?.to_vec()
        }
        InsertElement => {
            let (mut words, index) = (registers.words(first), value.operand(2)?.unsigned()?);
            let element = registers.words(value.operand(1)?);
            Lanes::of(layout, value)?.insert(&mut words, index, &element, registers);
            words
        }
        ShuffleVector => shuffled(layout, value, registers)?,
        _ => return None,
    };
    words.resize(count, None);
    Some(words)
}

fn shuffled<'m>(layout: &Layout<'m>, value: Value<'m>, registers: &mut impl Registers<'m>) -> Option<Words> {
    let (first, second) = (value.operand(0)?, value.operand(1)?);
    let Shape::Vector { length, .. } = first.ty().shape() else { return None };
    let (sources, lanes) = ([registers.words(first), registers.words(second)], Lanes::of(layout, value)?);
    let mut words = vec![None; word_count(layout, value.ty()) as usize];
    for (index, chosen) in (0..).zip(value.shuffle_mask()) {
        let element = chosen
            .and_then(|at| lanes.element(sources.get((at / length.max(1)) as usize)?, at % length.max(1)));
        lanes.insert(&mut words, index, element.unwrap_or_default(), registers);
    }
    Some(words)
}

/// Where the elements of a vector lie among its words.
struct Lanes<'m> {
    vector: Value<'m>,
    element_bits: u64,
}

impl<'m> Lanes<'m> {
    fn of(layout: &Layout<'m>, vector: Value<'m>) -> Option<Self> {
        let Shape::Vector { element, .. } = vector.ty().shape() else { return None };
        Some(Self {
            vector,
            element_bits: if element.integer_bits() == 1 { 32 } else { layout.bits(element) },
        })
    }

    fn range(&self, index: u64) -> std::ops::Range<usize> {
        let start = index.saturating_mul(self.element_bits) / 32;
        start as usize..(start + self.element_bits.div_ceil(32)) as usize
    }

    fn element<'w>(&self, words: &'w Words, index: u64) -> Option<&'w [Option<Register>]> {
        words.get(self.range(index))
    }

    fn insert(
        &self,
        words: &mut Words,
        index: u64,
        element: &[Option<Register>],
        registers: &mut impl Registers<'m>,
    ) {
        for (word, &new) in words.get_mut(self.range(index)).unwrap_or_default().iter_mut().zip(element) {
            *word = match (*word, new) {
                _ if self.element_bits >= 32 => new,
                (Some(old), Some(new)) if old != new => Some(registers.pack(self.vector, [old, new])),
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
