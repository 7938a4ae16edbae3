//! The first records of LLVM bitcode: who wrote it, and for which target.
//!
//! LLVM has no accessor for the writer, and the command line needs the triple without loading LLVM.

use crate::support::le_reader::LeReader;

pub const MAGIC: &[u8] = b"BC\xc0\xde";
/// Apple's wrapper, which gives the offset of the bitcode.
const WRAPPER_MAGIC: &[u8] = b"\xde\xc0\x17\x0b";
const WRAPPED_OFFSET_AT: u64 = 8;

const OUTER_ID_WIDTH: u32 = 2;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const PLAIN_RECORD: u64 = 3;
const MODULE_BLOCK: u64 = 8;
const IDENTIFICATION_BLOCK: u64 = 13;
const STRINGS_BLOCK: u64 = 23;
const TRIPLE_RECORD: u64 = 2;
const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

pub fn starts(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(WRAPPER_MAGIC)
}

/// The writer's name, such as `LLVM14.0.6`.
pub fn writer(bitcode: &[u8]) -> Option<String> {
    let mut bits = Bits::of(bitcode)?;
    let id_width = bits.enter(IDENTIFICATION_BLOCK)?.id_width;
    // Writers define the abbreviation [code, array of char6] first, and use it if the name allows.
    (bits.fixed(id_width)? == DEFINE_ABBREVIATION && bits.variable(5)? == 3).then_some(())?;
    bits.at += 1 + 8 + (1 + 3) * 2;
    if bits.fixed(id_width)? == PLAIN_RECORD {
        return Some(bits.record()?.1);
    }
    (0..bits.variable(6)?).map(|_| Some(char::from(CHAR6[bits.fixed(6)? as usize]))).collect()
}

/// Empty if the module has none. `None` if the bitcode ends before that is known.
///
/// Searching for `amdgcn` would not do: the host's bitcode of a HIP program embeds that word.
pub fn triple(bitcode: &[u8]) -> Option<String> {
    let mut bits = Bits::of(bitcode)?;
    let id_width = bits.enter(MODULE_BLOCK)?.id_width;
    loop {
        match bits.fixed(id_width)? {
            ENTER_BLOCK => bits.block_header().map(|block| bits.at += block.bits)?,
            PLAIN_RECORD => match bits.record()? {
                (TRIPLE_RECORD, triple) => return Some(triple),
                _ => continue,
            },
            // The triple precedes the module's first abbreviation.
            _ => return Some(String::new()),
        }
    }
}

/// Whether the file reaches the end of its string table, which comes last.
pub fn is_whole(bitcode: &[u8]) -> bool {
    let ends_within =
        |mut bits: Bits<'_>| Some(bits.enter(STRINGS_BLOCK)?.bits + bits.at <= 8 * bits.bytes.len() as u64);
    Bits::of(bitcode).and_then(ends_within).unwrap_or(false)
}

struct Block {
    kind: u64,
    id_width: u32,
    bits: u64,
}

struct Bits<'a> {
    bytes: &'a [u8],
    at: u64,
}

impl<'a> Bits<'a> {
    fn of(file: &'a [u8]) -> Option<Self> {
        let start =
            if file.starts_with(WRAPPER_MAGIC) { LeReader::at(file, WRAPPED_OFFSET_AT).u32()? } else { 0 };
        Some(Self { bytes: LeReader::at(file, start.into()).rest().strip_prefix(MAGIC)?, at: 0 })
    }

    /// Moves into the first outer block of this kind.
    fn enter(&mut self, kind: u64) -> Option<Block> {
        while self.fixed(OUTER_ID_WIDTH)? == ENTER_BLOCK {
            let block = self.block_header()?;
            if block.kind == kind {
                return Some(block).filter(|block| (2..=32).contains(&block.id_width));
            }
            self.at += block.bits;
        }
        None
    }

    fn block_header(&mut self) -> Option<Block> {
        let kind = self.variable(8)?;
        let id_width = self.variable(4)?.try_into().ok()?;
        self.at = self.at.next_multiple_of(32);
        Some(Block { kind, id_width, bits: self.fixed(32)? * 32 })
    }

    /// The code of a record without an abbreviation, and its operands as text.
    fn record(&mut self) -> Option<(u64, String)> {
        let code = self.variable(6)?;
        let length = self.variable(6)?;
        let operands: Option<Vec<u8>> = (0..length).map(|_| Some(self.variable(6)? as u8)).collect();
        Some((code, String::from_utf8_lossy(&operands?).into_owned()))
    }

    fn fixed(&mut self, width: u32) -> Option<u64> {
        let skipped = self.at % 8;
        let bytes = LeReader::at(self.bytes, self.at / 8).bytes((skipped + u64::from(width)).div_ceil(8))?;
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
