//! Sets of vector registers.

use std::ops::{BitAnd, BitOr, Range, Sub};

use crate::codeobject::instruction::{FILE, Part, Span};

const WORDS: usize = 2 * FILE as usize / 64;

/// Registers are numbered as in a [`Span`]. The low and the high half of each are told apart.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct RegisterSet {
    low: [u64; WORDS],
    high: [u64; WORDS],
}

impl RegisterSet {
    pub fn whole(registers: Range<u16>) -> Self {
        Self::of(&[Span { first: registers.start, count: registers.len() as u16, part: Part::Whole }])
    }

    pub fn of(spans: &[Span]) -> Self {
        let mut set = Self::default();
        for span in spans {
            for register in span.registers() {
                let word = usize::from(register / 64);
                set.low[word] |= u64::from(span.part != Part::High) << (register % 64);
                set.high[word] |= u64::from(span.part != Part::Low) << (register % 64);
            }
        }
        set
    }

    /// Whether it has either half.
    pub fn has(&self, register: u16) -> bool {
        let word = usize::from(register / 64);
        word < WORDS && (self.low[word] | self.high[word]) >> (register % 64) & 1 == 1
    }

    /// The registers of which it has either half.
    pub fn count(&self) -> u32 {
        self.low.iter().zip(&self.high).map(|(low, high)| (low | high).count_ones()).sum()
    }

    fn joined(self, other: Self, join: impl Fn(u64, u64) -> u64) -> Self {
        Self {
            low: std::array::from_fn(|word| join(self.low[word], other.low[word])),
            high: std::array::from_fn(|word| join(self.high[word], other.high[word])),
        }
    }
}

impl BitOr for RegisterSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.joined(other, |one, two| one | two)
    }
}

impl BitAnd for RegisterSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.joined(other, |one, two| one & two)
    }
}

impl Sub for RegisterSet {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.joined(other, |one, two| one & !two)
    }
}
