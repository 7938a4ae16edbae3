//! The identification block, which opens a bitcode file and names its writer. LLVM has no accessor for it.

const MAGIC: &[u8] = b"BC\xc0\xde";
const WRAPPER_MAGIC: &[u8] = b"\xde\xc0\x17\x0b";
const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
const LONGEST_NAME: u64 = 256;

const ENTER_SUBBLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const UNABBREVIATED_RECORD: u64 = 3;
const IDENTIFICATION_BLOCK: u64 = 13;

pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(WRAPPER_MAGIC)
}

/// The writer's name, such as `LLVM14.0.6`.
pub fn writer(bitcode: &[u8]) -> Option<String> {
    let start = match bitcode.starts_with(WRAPPER_MAGIC) {
        true => u32::from_le_bytes(bitcode.get(8..12)?.try_into().ok()?) as usize,
        false => 0,
    };
    let mut bits = Bits { bytes: bitcode.get(start..)?.strip_prefix(MAGIC)?, position: 0 };
    (bits.fixed(2)? == ENTER_SUBBLOCK && bits.variable(8)? == IDENTIFICATION_BLOCK).then_some(())?;
    let id_width = bits.variable(4)?;
    // The block's length follows, on a word boundary.
    bits.position = bits.position.next_multiple_of(32) + 32;

    // Writers define the abbreviation [code, array of char6] first, and use it if the name allows.
    (bits.fixed(id_width)? == DEFINE_ABBREVIATION && bits.variable(5)? == 3).then_some(())?;
    bits.position += 1 + 8 + (1 + 3) * 2;
    let abbreviated = bits.fixed(id_width)? != UNABBREVIATED_RECORD;
    if !abbreviated {
        bits.variable(6)?;
    }
    let length = bits.variable(6).filter(|&length| length <= LONGEST_NAME)?;
    let character = |_| match abbreviated {
        true => Some(char::from(CHAR6[bits.fixed(6)? as usize])),
        false => char::from_u32(bits.variable(6)?.try_into().ok()?),
    };
    (0..length).map(character).collect()
}

struct Bits<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl Bits<'_> {
    fn fixed(&mut self, width: u64) -> Option<u64> {
        (0..width.min(32)).try_fold(0, |value, index| {
            let bit = self.bytes.get(self.position / 8)? >> (self.position % 8) & 1;
            self.position += 1;
            Some(value | u64::from(bit) << index)
        })
    }

    /// A number in chunks whose top bit says that another follows.
    fn variable(&mut self, width: u64) -> Option<u64> {
        let mut value = 0;
        for shift in (0..32).step_by(width as usize - 1) {
            value |= self.fixed(width - 1)? << shift;
            if self.fixed(1)? == 0 {
                return Some(value);
            }
        }
        None
    }
}
