//! The few instructions that are recognised from their bytes, without a disassembler.

use crate::codeobject::instruction::RETURN_ADDRESS;
use crate::target::Hardware;

/// SOP1 is `101111101 sdst:7 opcode:8 ssrc:8`.
const SOP1: u32 = 0xbe80_0000;
/// SOPK is `1011 opcode:5 sdst:7 constant:16`.
const SOPK: u32 = 0xb000_0000;
/// The top six bits of an instruction on LDS.
const DS: u32 = 0b11_0110;

#[derive(Clone, Copy)]
pub struct Opcodes {
    generation: u32,
}

impl Opcodes {
    pub fn of(hardware: &Hardware) -> Self {
        Self { generation: hardware.generation }
    }

    fn get_pc(self) -> u32 {
        match self.generation {
            8 | 9 => 0x1c,
            ..=10 | 13 => 0x1f,
            _ => 0x47,
        }
    }

    /// `s_call_b64`, which only inline assembly uses.
    fn relative_call(self) -> Option<u32> {
        match self.generation {
            ..=8 => None,
            9 => Some(0x15),
            10 | 13 => Some(0x16),
            _ => Some(0x14),
        }
    }

    /// Whether `code` may hold a call. A literal can look like one, but no call is missed.
    pub fn may_call(self, code: &[u8]) -> bool {
        // In every generation, `s_setpc` and then `s_swappc` follow `s_getpc`.
        let call = SOP1 | u32::from(RETURN_ADDRESS) << 16 | (self.get_pc() + 2) << 8;
        let relative = self
            .relative_call()
            .map_or(u32::MAX, |opcode| SOPK | opcode << 23 | u32::from(RETURN_ADDRESS) << 16);
        // The target is an aligned pair of scalar registers.
        has_word(code, |word| (word & !0x7e == call) | (word & !0xffff == relative))
    }

    /// Whether `code` may read or write LDS. A literal can look as if it did, but no access is missed.
    pub fn may_use_lds(self, code: &[u8]) -> bool {
        // The swizzle and the two permutations only move values between lanes.
        let (opcode_shift, between_lanes) = match self.generation {
            8 | 9 => (17, [61, 62, 63]),
            _ => (18, [53, 178, 179]),
        };
        has_word(code, |word| word >> 26 == DS && !between_lanes.contains(&(word >> opcode_shift & 0xff)))
    }
}

#[cfg(feature = "llvm")]
impl Opcodes {
    /// Whether `code` may compute the address of a function or variable.
    pub fn may_take_address(self, code: &[u8]) -> bool {
        has_word(code, |word| self.is_get_pc(word))
    }

    fn is_get_pc(self, word: u32) -> bool {
        word & !0x7e_0000 == SOP1 | self.get_pc() << 8
    }

    /// A hash of `code` that stays the same when it moves. Baselines hold it, so it must never be computed otherwise.
    pub fn digest(self, code: &[u8]) -> u32 {
        // The distance to a symbol is added within these words after `s_getpc`.
        const RELATIVE_WORDS: usize = 6;
        use std::hash::Hasher;
        let mut hasher = fnv::FnvHasher::default();
        let mut words = words(code);
        while let Some(word) = words.next() {
            hasher.write(&word.to_le_bytes());
            if self.is_get_pc(word) {
                words.nth(RELATIVE_WORDS - 1);
            }
        }
        (hasher.finish() >> 32) as u32
    }

    /// Whether `code` starts as every function but a kernel does: by waiting for all that its caller began.
    pub fn starts_function(self, code: &[u8]) -> bool {
        let mut words = words(code);
        match self.generation {
            // `s_waitcnt` with every counter at 0.
            ..=10 => words.next() == Some(0xbf8c_0000),
            11 => words.next() == Some(0xbf89_0000),
            // `s_wait_loadcnt_dscnt 0`, then `s_wait_expcnt 0` or, with no exports, `s_wait_kmcnt 0`.
            _ => words.next() == Some(0xbfc8_0000) && matches!(words.next(), Some(0xbfc4_0000 | 0xbfc7_0000)),
        }
    }

    /// The bytes of zeros, `s_nop` and `s_code_end` that `code` starts with.
    pub fn padding(self, code: &[u8]) -> usize {
        4 * words(code).take_while(|word| matches!(word, 0 | 0xbf80_0000 | 0xbf9f_0000)).count()
    }
}

/// Older compilers leave out the result of a long `v_cmpx`, which LLVM 22 insists is `exec`.
#[cfg(feature = "llvm")]
pub fn respell_comparison(code: &[u8]) -> Option<Vec<u8>> {
    const VOP3_COMPARISON: u8 = 0xd4;
    const EXEC: u8 = 0x7e;
    let [0, rest @ ..] = &code[..code.len().min(12)] else { return None };
    if rest.get(2) == Some(&VOP3_COMPARISON) { Some([&[EXEC], rest].concat()) } else { None }
}

/// It leaves only between runs of words, so that each run is tested with vector instructions.
fn has_word(code: &[u8], test: impl Fn(u32) -> bool) -> bool {
    code.chunks(1024).any(|run| words(run).fold(false, |found, word| found | test(word)))
}

fn words(code: &[u8]) -> impl Iterator<Item = u32> {
    code.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word))
}
