//! The vector registers that an instruction reads and writes.

use super::mnemonics::FirstOperand;
use super::{Part, Span};

/// ABI: an indexed move reaches into a tuple, and the longest has this many registers.
const LONGEST_TUPLE: u16 = 32;

impl Span {
    /// All that an indexed move can read, given the registers that it names.
    pub fn tuple_from(named: &[Self]) -> Option<Self> {
        let first = named.iter().map(|span| span.first).min()?;
        Some(Self { first, count: LONGEST_TUPLE, part: Part::Whole })
    }
}

/// What is read, and what is written. `modifiers` is the end of `operands`.
pub fn used(listed: FirstOperand, operands: &str, modifiers: &str) -> (Vec<Span>, Vec<Span>) {
    if listed == FirstOperand::Scalar {
        return (Vec::new(), Vec::new());
    }
    let (first, rest) = operands.split_once(',').unwrap_or((operands, ""));
    let mut writes = Vec::from_iter(Span::all_in(first));
    let mut reads = Vec::from_iter(Span::all_in(rest));
    match with_modifiers(listed, modifiers) {
        FirstOperand::Read => reads.append(&mut writes),
        FirstOperand::Updated => reads.extend(&writes),
        FirstOperand::Swapped => {
            reads.extend(&writes);
            writes.clone_from(&reads);
        }
        FirstOperand::WrittenFromTuple => reads = Vec::from_iter(Span::tuple_from(&reads)),
        FirstOperand::WrittenHigh => writes.iter_mut().for_each(|span| span.part = Part::High),
        // With 16-bit registers, the operand itself names the half.
        FirstOperand::WrittenLow => {
            if let [span @ Span { count: 1, part: Part::Whole, .. }] = &mut writes[..] {
                span.part = Part::Low;
            }
        }
        FirstOperand::Written | FirstOperand::Scalar | FirstOperand::Atomic { .. } => {}
    }
    (reads, writes)
}

fn with_modifiers(listed: FirstOperand, modifiers: &str) -> FirstOperand {
    let has = |name: &str| modifiers.split(' ').any(|word| word == name);
    match listed {
        FirstOperand::Atomic { is_data } => match has("glc") || has("sc0") || modifiers.contains("_RETURN") {
            true if is_data => FirstOperand::Updated,
            true => FirstOperand::Written,
            false => FirstOperand::Read,
        },
        _ if modifiers.is_empty() => listed,
        _ if has("lds") => FirstOperand::Read,
        FirstOperand::Written if has("dst_unused:UNUSED_PRESERVE") && has("dst_sel:WORD_1") => {
            FirstOperand::WrittenHigh
        }
        FirstOperand::Written if has("dst_unused:UNUSED_PRESERVE") && !has("dst_sel:WORD_0") => {
            FirstOperand::Updated
        }
        FirstOperand::Written if leaves_lanes_unwritten(modifiers) => FirstOperand::Updated,
        _ => listed,
    }
}

/// A move between lanes leaves those alone that are masked off, or that have no source.
fn leaves_lanes_unwritten(modifiers: &str) -> bool {
    modifiers.contains("row_mask:")
        && !(modifiers.contains("row_mask:0xf bank_mask:0xf") && modifiers.contains("bound_ctrl"))
}
