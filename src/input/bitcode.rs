//! The target triple of LLVM bitcode, read without LLVM.
//!
//! Searching for `amdgcn` would not do: the host's bitcode of a HIP program embeds that word.

use super::fields::Fields;

pub const MAGIC: &[u8] = b"BC\xc0\xde";
/// Apple's wrapper, which only host code has.
pub const WRAPPER_MAGIC: &[u8] = b"\xde\xc0\x17\x0b";

const ENTER_BLOCK: u64 = 1;
const PLAIN_RECORD: u64 = 3;
const MODULE_BLOCK: u64 = 8;
const TRIPLE_RECORD: u64 = 2;

/// Empty if the module has none. `None` if the bitcode ends before that is known.
pub fn triple(bytes: &[u8]) -> Option<String> {
    let mut bits = Bits { bytes, at: MAGIC.len() as u64 * 8 };
    let mut id_width = 2;
    loop {
        match bits.fixed(id_width)? {
            ENTER_BLOCK => {
                let (block, inner_width) = (bits.variable(8)?, bits.variable(4)?);
                bits.at = bits.at.next_multiple_of(32);
                let words = bits.fixed(32)?;
                if block == MODULE_BLOCK {
                    id_width = u32::try_from(inner_width).ok().filter(|width| (2..=32).contains(width))?;
                } else {
                    bits.at += words * 32;
                }
            }
            PLAIN_RECORD => {
                let (code, length) = (bits.variable(6)?, bits.variable(6)?);
                let operands: Option<Vec<u8>> = (0..length).map(|_| Some(bits.variable(6)? as u8)).collect();
                if code == TRIPLE_RECORD {
                    return Some(String::from_utf8_lossy(&operands?).into_owned());
                }
                operands?;
            }
            // The triple precedes the module's first abbreviation.
            _ => return Some(String::new()),
        }
    }
}

struct Bits<'a> {
    bytes: &'a [u8],
    at: u64,
}

impl Bits<'_> {
    fn fixed(&mut self, width: u32) -> Option<u64> {
        let skipped = self.at % 8;
        let bytes = Fields::at(self.bytes, self.at / 8).bytes((skipped + u64::from(width)).div_ceil(8))?;
        self.at += u64::from(width);
        let window = bytes.iter().rfold(0, |window, &byte| window << 8 | u64::from(byte));
        Some(window >> skipped & ((1 << width) - 1))
    }

    /// Chunks of `width` bits, whose top bit says that another follows.
    fn variable(&mut self, width: u32) -> Option<u64> {
        let more = 1 << (width - 1);
        let mut value = 0;
        for shift in (0..64).step_by(width as usize - 1) {
            let chunk = self.fixed(width)?;
            value |= (chunk & (more - 1)) << shift;
            if chunk & more == 0 {
                return Some(value);
            }
        }
        None
    }
}
