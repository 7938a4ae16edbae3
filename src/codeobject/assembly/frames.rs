//! What a function's instructions do with the stack pointer.

use super::listing::Statement;
use super::syntax::integer;

const STACK_POINTER: &str = "s32";
/// The frame and base pointers, from which an epilogue restores it.
const SAVED_IN: [&str; 2] = ["s33", "s34"];

#[derive(Default)]
pub struct StackUse {
    /// How far the prologue advances it: bytes per lane, times the wave size with buffer scratch.
    pub advance: Option<u64>,
    /// It is advanced again later, as for a dynamic alloca.
    pub grows: bool,
}

pub fn stack_use(statements: &[Statement<'_>]) -> StackUse {
    let mut found = StackUse::default();
    for statement in statements {
        let Statement::Instruction(mnemonic, operands) = *statement else { continue };
        if operands.split(',').next() != Some(STACK_POINTER) || mnemonic.starts_with("s_cmp") {
            continue;
        }
        let last = operands.rsplit(',').next().unwrap_or_default().trim_ascii();
        // A short immediate is printed as 16 bits and a long one as 32, both without a sign.
        let is_short = mnemonic.starts_with("s_addk") || mnemonic.starts_with("s_movk");
        let amount = integer(last).map(|value| if is_short { (value as i16).into() } else { value as i32 });
        match (amount.map(u64::try_from), found.advance) {
            (Some(Err(_)), _) => {}
            (Some(_), _) if mnemonic.starts_with("s_sub") => {}
            (Some(Ok(bytes)), None) => found.advance = Some(bytes),
            // LLVM 10 starts a kernel's stack at the wave's offset, which is in a register.
            (None, None) if mnemonic == "s_mov_b32" => found.advance = Some(0),
            (None, _) if mnemonic == "s_mov_b32" && SAVED_IN.contains(&last) => {}
            _ => found.grows = true,
        }
    }
    found
}
