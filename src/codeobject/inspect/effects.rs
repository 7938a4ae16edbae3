//! The vector registers that an instruction reads and writes, from its text.

use super::Text;
use super::registers::Halves;

/// ABI: an indexed move reaches into a tuple, and the longest has this many registers.
const LONGEST_TUPLE: usize = 32;

/// Parts of the names of instructions that add to their result, or replace only some of its lanes or bits.
const ACCUMULATING: [&str; 15] = [
    "_fmac_",
    "_mac_",
    "dot2c",
    "dot4c",
    "dot8c",
    "dot2acc",
    "smfmac",
    "swmmac",
    "writelane",
    "permlane16_b32",
    "permlanex16",
    "permlane16_var",
    "movreld",
    "cvt_pk_fp8",
    "cvt_pk_bf8",
];
/// The same for the instructions on LDS that have a result.
const FROM_LDS: [&str; 9] =
    ["_read", "_load", "_rtn", "swizzle", "permute", "append", "consume", "ordered", "bvh"];

#[derive(Default, Clone, Copy)]
pub struct Effects {
    pub reads: Halves,
    pub writes: Halves,
}

/// `is_indexing` says that `s_set_gpr_idx_on` is in force, which makes the next move an indexed one.
pub fn of(text: Text<'_>, is_indexing: bool) -> Effects {
    if text.mnemonic.starts_with("s_") {
        return Effects::default();
    }
    // Both operations of a pair read before either writes.
    let (operands, second) = text.operands.split_once("::").unwrap_or((text.operands, ""));
    let (other_mnemonic, other_operands) = second.trim().split_once(' ').unwrap_or_default();
    let (first, second) =
        (of_one(text.mnemonic, operands, is_indexing), of_one(other_mnemonic, other_operands, false));
    Effects { reads: first.reads | second.reads, writes: first.writes | second.writes }
}

fn of_one(mnemonic: &str, operands: &str, is_indexing: bool) -> Effects {
    let (first, rest) = operands.split_once(',').unwrap_or((operands, ""));
    let (first, rest) = (Halves::named_in(first), Halves::named_in(rest));
    let has = |parts: &[&str]| parts.iter().any(|part| mnemonic.contains(part));
    if !has_result(mnemonic, operands) {
        return Effects { reads: first | rest, writes: Halves::default() };
    }
    if has(&["_swap_"]) && mnemonic.starts_with("v_") {
        return Effects { reads: first | rest, writes: first | rest };
    }
    if is_indexing || has(&["movrel"]) {
        let tuple =
            |base: Halves| base.first().map_or(base, |start| Halves::whole(start..start + LONGEST_TUPLE));
        let reads = if has(&["movreld"]) { rest } else { tuple(rest) };
        return Effects {
            reads: reads | if has(&["movreld"]) { first } else { Halves::default() },
            writes: first,
        };
    }
    let keeps_old = has(&ACCUMULATING)
        || (has(&["atomic"]) && !mnemonic.starts_with("global_") && !mnemonic.starts_with("flat_"))
        || operands.contains("UNUSED_PRESERVE") && !operands.contains("dst_sel:WORD")
        || leaves_lanes_unwritten(mnemonic, operands);
    let writes =
        if has(&["d16_hi", "mixhi"]) || operands.contains("dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE") {
            first.high()
        } else if has(&["mixlo"]) || (has(&["_d16"]) && !has(&["format"]) && first.count() == 1) {
            // With 16-bit registers, the operand itself names the half.
            if first == first.high() { first } else { first.low() }
        } else {
            first
        };
    Effects { reads: if keeps_old { rest | first } else { rest }, writes }
}

fn has_result(mnemonic: &str, operands: &str) -> bool {
    let modifier = |name: &str| operands.split(' ').any(|word| word == name);
    match mnemonic.split('_').next() {
        Some("v") => !mnemonic.starts_with("v_cmpx"),
        Some("ds") => FROM_LDS.iter().any(|part| mnemonic.contains(part)),
        Some("exp" | "export") => false,
        _ if mnemonic.contains("atomic") => {
            modifier("glc") || modifier("sc0") || operands.contains("_RETURN")
        }
        _ => !(["store", "_lds", "prefetch"].iter().any(|part| mnemonic.contains(part)) || modifier("lds")),
    }
}

/// A move between lanes leaves those alone that are masked off, or that have no source.
fn leaves_lanes_unwritten(mnemonic: &str, operands: &str) -> bool {
    mnemonic.ends_with("_dpp")
        && operands.contains("row_mask:")
        && !(operands.contains("row_mask:0xf bank_mask:0xf") && operands.contains("bound_ctrl"))
}
