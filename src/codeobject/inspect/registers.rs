//! Sets of vector registers, and how operands name them.

use std::ops::{BitAnd, BitOr, Range, Sub};

/// ABI: an instruction can name this many VGPRs, and as many AGPRs. Those are numbered after the VGPRs here.
pub const FILE: usize = 256;
const WORDS: usize = 2 * FILE / 64;

/// The low and the high half of each register are told apart, since 16-bit instructions write only one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Halves {
    low: [u64; WORDS],
    high: [u64; WORDS],
}

impl Halves {
    pub fn whole(registers: Range<usize>) -> Self {
        let mut set = Self::default();
        for register in registers.take_while(|&register| register < 2 * FILE) {
            set.low[register / 64] |= 1 << (register % 64);
        }
        Self { high: set.low, ..set }
    }

    /// All that an operand names, whatever surrounds them: `-|v1|`, `sext(v2)`, `a[0:15]`, `v3.h`, `[v1, v7]`.
    pub fn named_in(operand: &str) -> Self {
        let is_part = |letter: char| letter.is_ascii_alphanumeric() || "_[:.".contains(letter);
        let named = |word: &str| {
            let word = word.trim_start_matches('[');
            let whole = Self::whole(range_of(word)?);
            Some(match word.rsplit_once('.') {
                Some((_, "l")) => whole.low(),
                Some((_, "h")) => whole.high(),
                _ => whole,
            })
        };
        operand.split(|letter| !is_part(letter)).filter_map(named).fold(Self::default(), BitOr::bitor)
    }

    pub fn low(self) -> Self {
        Self { high: [0; WORDS], ..self }
    }

    pub fn high(self) -> Self {
        Self { low: [0; WORDS], ..self }
    }

    pub fn has(&self, register: usize) -> bool {
        register < 2 * FILE
            && (self.low[register / 64] | self.high[register / 64]) >> (register % 64) & 1 == 1
    }

    pub fn first(&self) -> Option<usize> {
        (0..2 * FILE).find(|&register| self.has(register))
    }

    /// The registers of which it has either half.
    pub fn count(&self) -> u32 {
        self.low.iter().zip(&self.high).map(|(low, high)| (low | high).count_ones()).sum()
    }

    fn joined(self, other: Self, join: fn(u64, u64) -> u64) -> Self {
        Self {
            low: std::array::from_fn(|word| join(self.low[word], other.low[word])),
            high: std::array::from_fn(|word| join(self.high[word], other.high[word])),
        }
    }
}

/// `v4`, `v4.l`, or `a[2:3` without its closing bracket.
fn range_of(word: &str) -> Option<Range<usize>> {
    let (base, numbers) =
        word.strip_prefix('v').map(|rest| (0, rest)).or_else(|| Some((FILE, word.strip_prefix('a')?)))?;
    let numbers = numbers.trim_start_matches('[').split('.').next()?;
    let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
    let (first, last): (usize, usize) = (first.parse().ok()?, last.parse().ok()?);
    (first <= last && last < FILE).then(|| base + first..base + last + 1)
}

impl BitOr for Halves {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.joined(other, |one, two| one | two)
    }
}

impl BitAnd for Halves {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.joined(other, |one, two| one & two)
    }
}

impl Sub for Halves {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.joined(other, |one, two| one & !two)
    }
}
