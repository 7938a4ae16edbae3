//! The operands of an instruction, from their text.

use super::memory::Address;

/// Scalar registers from 0, vector registers from [`FIRST_VGPR`], then accumulation registers.
pub type Register = u16;

/// The calling convention passes the return address in `s[30:31]`.
pub const RETURN_ADDRESS: Register = 30;
pub const STACK_POINTER: Register = 32;
pub const FRAME_POINTER: Register = 33;
const VCC: Register = 106;
pub const FIRST_VGPR: Register = 256;
pub const FIRST_AGPR: Register = 2048;
/// The VGPRs that an operand can name. `s_set_vgpr_msb` selects among banks of this many.
pub const BANK: Register = 256;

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
    /// Left out, as `off` and `null` are.
    #[default]
    Absent,
    Other,
}

impl Operand {
    pub fn registers(self) -> std::ops::Range<Register> {
        match self {
            Self::Registers { first, count } => first..first + count,
            _ => 0..0,
        }
    }
}

/// The value of the modifier `offset:N`.
pub fn offset(operands: &str) -> i32 {
    let value = operands.split_once(" offset:").and_then(|(_, rest)| number(rest.split(' ').next()?));
    value.unwrap_or(0) as i32
}

pub fn operand(text: &str) -> Operand {
    // Modifiers follow the last operand after a space.
    let text = text.trim_start().split(' ').next().unwrap_or_default();
    let registers = |first, count| Operand::Registers { first, count };
    match text {
        "" | "off" | "null" => Operand::Absent,
        "vcc" => registers(VCC, 2),
        "vcc_lo" => registers(VCC, 1),
        "vcc_hi" => registers(VCC + 1, 1),
        _ => register_range(text).or_else(|| number(text).map(Operand::Constant)).unwrap_or(Operand::Other),
    }
}

/// `s4`, `v[2:3]`, or half a register as in `v1.l`.
fn register_range(text: &str) -> Option<Operand> {
    let (file, indices) = text.split_at_checked(1)?;
    let base = match file {
        "s" => 0,
        "v" => FIRST_VGPR,
        "a" => FIRST_AGPR,
        _ => return None,
    };
    let indices = indices.trim_start_matches('[').split([']', '.']).next()?;
    let (first, last) = indices.split_once(':').unwrap_or((indices, indices));
    let (first, last): (u16, u16) = (first.parse().ok()?, last.parse().ok()?);
    (first <= last && last < 4 * BANK)
        .then(|| Operand::Registers { first: base + first, count: last - first + 1 })
}

fn number(text: &str) -> Option<u32> {
    let text = text.trim_start_matches("lit64(").trim_start_matches("lit(").trim_end_matches(')');
    let digits = text.trim_start_matches('-');
    let magnitude = match digits.strip_prefix("0x") {
        Some(hexadecimal) => u64::from_str_radix(hexadecimal, 16),
        None => digits.parse(),
    };
    let low = magnitude.ok()? as u32;
    Some(if text.starts_with('-') { low.wrapping_neg() } else { low })
}
