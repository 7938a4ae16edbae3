//! The vector registers that one operation needs only while it runs, because it takes many instructions.
//!
//! Upstream: the custom lowerings of `SITargetLowering` and `AMDGPUTargetLowering`.

use crate::ir::llvm::ir::{Layout, Opcode, Value};
use crate::model::empirical::temporaries::{ARITHMETIC, DIVISION, LONG_DIVISION};

/// For a vector, those of one element.
pub fn temporaries<'m>(layout: &Layout<'m>, instruction: Value<'m>, opcode: Opcode) -> u32 {
    use Opcode::*;
    let words_of = |value: Value<'m>| layout.bits(value.ty().element()).div_ceil(32).min(8) as u32;
    let words = || words_of(instruction).max(instruction.operand(0).map_or(0, words_of));
    match opcode {
        UDiv | SDiv | URem | SRem
            if words() > 1 && !instruction.operand(1).is_some_and(Value::is_constant) =>
        {
            LONG_DIVISION * words()
        }
        FRem => LONG_DIVISION * words(),
        FDiv | UDiv | SDiv | URem | SRem => DIVISION * words(),
        Mul | FPToUI | FPToSI | UIToFP | SIToFP => ARITHMETIC * (words() - 1),
        Call if instruction.is_intrinsic_among(&["sqrt.", "exp", "log", "round.", "pow"]) => {
            DIVISION * words()
        }
        _ => 0,
    }
}

/// The vector registers that assembly says it overwrites.
pub fn clobbered_vgprs(constraints: &str) -> u32 {
    let names =
        constraints.split(',').filter_map(|constraint| constraint.strip_prefix("~{")?.strip_suffix('}'));
    let registers = names.filter_map(crate::ir::facts::named_registers);
    let counts = registers.filter(|(file, _)| matches!(file, 'v' | 'a')).map(|(_, numbers)| numbers.count());
    counts.sum::<usize>() as u32
}
