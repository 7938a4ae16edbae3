//! The operands of an instruction, from their text.

use std::ops::Range;

/// The low half of an address, which tells apart all of an object's own.
pub type Address = u32;

/// Scalar registers from 0, vector registers from [`FIRST_VGPR`], then accumulation registers.
pub type Register = u16;

/// The calling convention passes the return address in `s[30:31]`.
pub const RETURN_ADDRESS: Register = 30;
pub const STACK_POINTER: Register = 32;
pub const FRAME_POINTER: Register = 33;
const VCC: Register = 106;
pub const FIRST_VGPR: Register = 256;
pub const FIRST_AGPR: Register = 2048;
/// An operand can name this many VGPRs, and as many AGPRs. `s_set_vgpr_msb` selects among banks of this size.
pub const FILE: Register = 256;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Operand {
    Registers {
        first: Register,
        count: u16,
    },
    /// Its low 32 bits.
    Constant(u32),
    /// In assembly, where a symbol stands for what machine code adds up.
    Address(Address),
    /// The mask of active lanes, or half of it.
    Exec,
    /// Left out, as `off` and `null` are.
    #[default]
    Absent,
    /// Anything else, such as a negated register.
    Other,
}

/// Some vector registers in a row. Here VGPRs count from 0, and AGPRs from [`FILE`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Span {
    pub first: u16,
    pub count: u16,
    pub part: Part,
}

/// 16-bit instructions use only one half of a register.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Whole,
    Low,
    High,
}

impl Operand {
    /// Modifiers may follow it after a space.
    pub fn parse(text: &str) -> Self {
        let word = text.trim_ascii_start().split(' ').next().unwrap_or_default();
        match word {
            "" | "off" | "null" => Self::Absent,
            "vcc" => Self::Registers { first: VCC, count: 2 },
            "vcc_lo" => Self::Registers { first: VCC, count: 1 },
            "vcc_hi" => Self::Registers { first: VCC + 1, count: 1 },
            "exec" | "exec_lo" | "exec_hi" => Self::Exec,
            _ => registers(word).or_else(|| number(word).map(Self::Constant)).unwrap_or(Self::Other),
        }
    }

    pub fn registers(self) -> Range<Register> {
        match self {
            Self::Registers { first, count } => first..first + count,
            _ => 0..0,
        }
    }

    /// Its vector registers, within their bank.
    pub fn span(self) -> Option<Span> {
        let (first, count) = match self {
            Self::Registers { first: first @ FIRST_AGPR.., count } => {
                (FILE + (first - FIRST_AGPR) % FILE, count)
            }
            Self::Registers { first: first @ FIRST_VGPR.., count } => (first % FILE, count),
            _ => return None,
        };
        Some(Span { first, count, part: Part::Whole })
    }
}

impl Span {
    /// All that some text names, whatever surrounds them: `-|v1|`, `sext(v2)`, `a[0:15]`, `v3.h`, `[v1, v7]`.
    pub fn all_in(text: &str) -> impl Iterator<Item = Self> {
        let words = text.split(|letter: char| {
            !letter.is_ascii_alphanumeric() && !matches!(letter, '_' | '[' | ':' | '.')
        });
        words.filter_map(|word| {
            let operand = registers(word.trim_start_matches('['))?;
            // The disassembler's comment on a banked register gives its full number.
            let is_in_comment = (FIRST_VGPR + FILE + 1..FIRST_AGPR).contains(&operand.registers().end);
            let part = match word.as_bytes() {
                _ if is_in_comment => return None,
                [.., b'.', b'l'] => Part::Low,
                [.., b'.', b'h'] => Part::High,
                _ => Part::Whole,
            };
            Some(Self { part, ..operand.span()? })
        })
    }

    pub fn registers(self) -> Range<u16> {
        self.first..(self.first + self.count).min(2 * FILE)
    }
}

/// `s4`, `v[2:3]` with or without its last bracket, or half a register as in `v1.l`.
fn registers(word: &str) -> Option<Operand> {
    let base = match word.as_bytes().first()? {
        b's' => 0,
        b'v' => FIRST_VGPR,
        b'a' => FIRST_AGPR,
        _ => return None,
    };
    let indices = word[1..].trim_start_matches('[').split([']', '.']).next()?;
    let (first, last) = indices.split_once(':').unwrap_or((indices, indices));
    let first: u16 = first.parse().ok()?;
    let last: u16 = last.parse().ok()?;
    if first > last || last >= 4 * FILE {
        return None;
    }
    Some(Operand::Registers { first: base + first, count: last - first + 1 })
}

/// The low 32 bits of a literal.
pub fn number(text: &str) -> Option<u32> {
    let text = text.trim_start_matches("lit64(").trim_start_matches("lit(").trim_end_matches(')');
    let digits = text.trim_start_matches('-');
    let magnitude = match digits.strip_prefix("0x") {
        Some(hexadecimal) => u64::from_str_radix(hexadecimal, 16),
        None => digits.parse(),
    };
    let low = magnitude.ok()? as u32;
    Some(if text.starts_with('-') { low.wrapping_neg() } else { low })
}
