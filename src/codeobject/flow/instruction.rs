//! An instruction's text, reduced to what moves addresses, the stack pointer and control.

use super::operand::{BANK, FIRST_AGPR, FIRST_VGPR, Operand, offset, operand};
use crate::support::loops::Comparison;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Copy,
    Add,
    Subtract,
    /// Keeps some bits, as a realigned frame does with the stack pointer.
    Mask,
    /// The same, but the second source has the bits to clear.
    MaskOut,
    Or,
    ShiftRight,
    Multiply,
    /// The product of the first two sources, plus the third.
    MultiplyAdd,
    MultiplyOr,
    /// One source or the other.
    Select,
    /// From a vector register, the first active lane.
    FirstLane,
    GetPc,
    /// From global memory. The address is the first source, plus the product of the other two.
    Load,
    /// Switches some lanes off, and gives the mask from before.
    FewerLanes,
    /// The same in two steps, as from gfx10 on: this copies the mask,
    SaveLanes,
    /// and this switches lanes off.
    CompareLanes,
    /// Swaps the active lanes for those others that the source's mask has.
    OtherLanes,
    /// Any other change that can switch lanes on.
    AnyLanes,
    /// The sources are the value and the lane.
    WriteLane,
    /// The sources are the vector register and the lane.
    ReadLane,
    /// The sources are the lane's offset and the wave's.
    LoadStack,
    /// The same, then the data.
    StoreStack,
    Call,
    /// To the address in a register: a return, a tail call or a long branch.
    Jump,
    /// By `offset`, from the next instruction. So is a relative call.
    Branch,
    /// With the value of the scalar condition on which it branches, if it tests that.
    BranchIf(Option<bool>),
    /// Sets the scalar condition.
    Compare(Comparison),
    CallRelative,
    Trap,
    End,
    SelectBanks,
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Instruction {
    pub kind: Kind,
    pub results: [Operand; 2],
    pub sources: [Operand; 3],
    pub offset: i32,
}

impl Instruction {
    /// One operation, or two that are issued together, in an order that has the same effect.
    pub fn parse(mnemonic: &str, operands: &str) -> (Self, Option<Self>) {
        let Some((first, second)) = operands.split_once("::") else {
            return (Self::single(mnemonic, operands), None);
        };
        let halves = [(mnemonic, first), second.trim().split_once(' ').unwrap_or_default()];
        let [mut x, y] = halves
            .map(|(mnemonic, operands)| Self::single(&mnemonic.replace("v_dual_", "v_"), operands.trim()));
        if !y.sources.contains(&x.results[0]) {
            return (x, Some(y));
        }
        if x.sources.contains(&y.results[0]) {
            x.kind = Kind::Other;
        }
        (y, Some(x))
    }

    fn single(mnemonic: &str, rest: &str) -> Self {
        let mnemonic = mnemonic.trim_end_matches("_e32").trim_end_matches("_e64");
        let mut operands = rest.split(',').map(operand);
        let [a, b, c, d] = std::array::from_fn(|_| operands.next().unwrap_or_default());
        let none = Operand::Absent;
        let short = |operand| match operand {
            Operand::Constant(bits) => i32::from(bits as i16),
            _ => 0,
        };
        let signed = |operand| Operand::Constant(short(operand) as u32);
        let plain = |kind, result, sources| Self { kind, results: [result, none], sources, offset: 0 };
        let moved = |kind, result, offset| Self { offset, ..plain(kind, result, [none; 3]) };
        let memory = |kind, result, sources| Self { offset: offset(rest), ..plain(kind, result, sources) };
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| mnemonic.starts_with(prefix));

        if let Some(kind) = change_of_lanes(mnemonic, rest) {
            return plain(kind, a, [if kind == Kind::OtherLanes { c } else { b }, none, none]);
        }
        if mnemonic.starts_with("v_cmpx") && c == none {
            return plain(Kind::CompareLanes, none, [a, b, none]);
        }
        if let Some((kind, sources)) = arithmetic(mnemonic, [a, b, c, d]) {
            return plain(kind, a, sources);
        }
        // The index is then counted in units of what is loaded.
        let scale =
            Operand::Constant(if rest.contains("scale_offset") { 4 * a.registers().len() as u32 } else { 1 });
        match mnemonic {
            "v_mad_u64_u32" | "v_mad_i64_i32" | "v_mad_co_u64_u32" | "v_mad_co_i64_i32" => {
                let addend = operands.next().unwrap_or_default();
                Self { results: [a, b], ..plain(Kind::MultiplyAdd, a, [c, d, addend]) }
            }
            "s_mulk_i32" => plain(Kind::Multiply, a, [a, signed(b), none]),
            "s_mov_b32"
            | "s_mov_b64"
            | "v_mov_b32"
            | "v_mov_b64"
            | "v_accvgpr_write_b32"
            | "v_accvgpr_read_b32"
            | "v_accvgpr_mov_b32" => plain(Kind::Copy, a, [b, none, none]),
            "s_movk_i32" => plain(Kind::Copy, a, [signed(b), none, none]),
            "s_addk_i32" | "s_addk_co_i32" => plain(Kind::Add, a, [a, signed(b), none]),
            "s_add_u32" | "s_add_i32" | "s_add_co_u32" | "s_add_co_i32" | "s_add_nc_u64" | "v_add_nc_u32"
            | "v_add_nc_u64" => plain(Kind::Add, a, [b, c, none]),
            "v_add_u32" if d == none => plain(Kind::Add, a, [b, c, none]),
            "v_add_u32" | "v_add_co_u32" => Self { results: [a, b], ..plain(Kind::Add, a, [c, d, none]) },
            "s_sub_u32" | "s_sub_i32" | "s_sub_co_u32" | "s_sub_co_i32" => {
                plain(Kind::Subtract, a, [b, c, none])
            }
            "s_lshr_b32" => plain(Kind::ShiftRight, a, [b, c, none]),
            "v_lshrrev_b32" => plain(Kind::ShiftRight, a, [c, b, none]),
            "s_getpc_b64" | "s_get_pc_i64" => plain(Kind::GetPc, a, [none; 3]),
            "v_writelane_b32" => plain(Kind::WriteLane, a, [b, c, none]),
            "v_readlane_b32" => plain(Kind::ReadLane, a, [b, c, none]),
            "s_swappc_b64" | "s_swap_pc_i64" => plain(Kind::Call, a, [b, none, none]),
            "s_setpc_b64" | "s_set_pc_i64" => plain(Kind::Jump, none, [a, none, none]),
            "s_call_b64" | "s_call_i64" => moved(Kind::CallRelative, a, short(b) * 4),
            "s_branch" => moved(Kind::Branch, none, short(a) * 4),
            "s_add_pc_i64" => match a {
                Operand::Constant(bytes) => moved(Kind::Branch, none, bytes as i32),
                _ => plain(Kind::Jump, none, [Operand::Other, none, none]),
            },
            "s_set_vgpr_msb" => moved(Kind::SelectBanks, none, short(a)),
            // Trap 2 aborts. The others, such as a debugger's, come back.
            "s_trap" if a == Operand::Constant(2) => moved(Kind::Trap, none, 0),
            _ if starts(&["s_endpgm", "s_code_end"]) => moved(Kind::End, none, 0),
            _ if starts(&["s_cbranch_"]) => {
                let condition = mnemonic.strip_prefix("s_cbranch_scc").map(|value| value == "1");
                moved(Kind::BranchIf(condition), none, short(a) * 4)
            }
            _ if starts(&["s_cmp", "s_bitcmp"]) => {
                let (is_short, is_signed) = (starts(&["s_cmpk"]), mnemonic.ends_with("i32"));
                let right = if is_short && is_signed { signed(b) } else { b };
                match comparison(mnemonic) {
                    Some(comparison) => plain(Kind::Compare(comparison), none, [a, right, none]),
                    None => plain(Kind::Compare(Comparison::Equal), none, [a, Operand::Other, b]),
                }
            }
            _ if starts(&["s_load_"]) => memory(Kind::Load, a, [b, c, scale]),
            _ if starts(&["global_load_dwordx", "global_load_b64", "global_load_b128"])
                && !rest.ends_with(" lds") =>
            {
                memory(Kind::Load, a, if c == none { [b, none, scale] } else { [c, b, scale] })
            }
            _ if rest.contains("scale_offset") || rest.contains("idxen") || rest.ends_with(" lds") => {
                Self::other(mnemonic, [a, b, c, d])
            }
            _ if starts(&["buffer_load_"]) => memory(Kind::LoadStack, a, [b, d, none]),
            _ if starts(&["buffer_store_"]) => memory(Kind::StoreStack, none, [b, d, a]),
            // The low half of a flat address into scratch is the private one.
            _ if starts(&["scratch_load_", "flat_load_"]) => memory(Kind::LoadStack, a, [b, c, none]),
            _ if starts(&["scratch_store_", "flat_store_"]) => memory(Kind::StoreStack, none, [a, c, b]),
            _ => Self::other(mnemonic, [a, b, c, d]),
        }
    }

    fn other(mnemonic: &str, [a, b, c, d]: [Operand; 4]) -> Self {
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| mnemonic.starts_with(prefix));
        let has = |parts: &[&str]| parts.iter().any(|part| mnemonic.contains(part));
        let none = Operand::Absent;
        // Taking a source for a result only forgets a value, so doubtful cases write.
        let (results, sources) = if starts(&["s_setreg"]) || has(&["_store", "ds_write"]) {
            ([none, none], [a, b, c])
        } else if mnemonic.starts_with("v_")
            && (has(&["_co_", "swap", "div_scale", "64_u32", "64_i32"]) || starts(&["v_addc", "v_subb"]))
        {
            ([a, b], [b, c, d])
        } else {
            ([a, none], [b, c, d])
        };
        Self { kind: Kind::Other, results, sources, offset: 0 }
    }

    /// Whether it may change the scalar condition, as most scalar arithmetic does.
    pub fn may_set_condition(&self) -> bool {
        !matches!(self.kind, Kind::Copy | Kind::SaveLanes)
            && self.results[0].registers().any(|register| register < FIRST_VGPR)
    }

    /// Applies the setting of `s_set_vgpr_msb`: two bits for each of three sources, then for the result.
    pub fn in_banks(mut self, setting: u16) -> Self {
        let shift = |operand: &mut Operand, field: usize| {
            if let Operand::Registers { first: first @ FIRST_VGPR..FIRST_AGPR, .. } = operand {
                *first += (setting >> (2 * field) & 3) * BANK;
            }
        };
        self.results.iter_mut().for_each(|result| shift(result, 3));
        let fields = if self.kind == Kind::StoreStack { [0, 0, 1] } else { [0, 1, 2] };
        self.sources.iter_mut().zip(fields).for_each(|(source, field)| shift(source, field));
        self
    }
}

/// What an instruction does to the mask of active lanes, unless that is nothing or only to narrow it unsaved.
fn change_of_lanes(mnemonic: &str, operands: &str) -> Option<Kind> {
    if !mnemonic.starts_with("s_") {
        return None;
    }
    let mut names_mask = operands.split(',').map(|operand| operand.trim_start().starts_with("exec"));
    let (is_written, is_read) = (names_mask.next()?, names_mask.next() == Some(true));
    match mnemonic.rsplit_once('_')?.0 {
        "s_and_saveexec" => Some(Kind::FewerLanes),
        operation if operation.ends_with("exec") => Some(Kind::AnyLanes),
        "s_mov" if is_read && !is_written => Some(Kind::SaveLanes),
        operation if !is_written || operation.starts_with("s_cmp") => None,
        "s_and" | "s_andn2" | "s_and_not1" if is_read => None,
        "s_xor" if is_read => Some(Kind::OtherLanes),
        _ => Some(Kind::AnyLanes),
    }
}

/// The operations with which compilers scale an index and choose a table. The first operand is the result.
fn arithmetic(mnemonic: &str, [_, b, c, d]: [Operand; 4]) -> Option<(Kind, [Operand; 3])> {
    let none = Operand::Absent;
    let power = |bits| match bits {
        Operand::Constant(bits @ ..31) => Some(Operand::Constant(1 << bits)),
        _ => None,
    };
    Some(match mnemonic {
        "s_and_b32" | "s_and_b64" | "v_and_b32" => (Kind::Mask, [b, c, none]),
        "s_andn2_b32" | "s_and_not1_b32" => (Kind::MaskOut, [b, c, none]),
        "s_or_b32" | "v_or_b32" => (Kind::Or, [b, c, none]),
        "s_mul_i32" | "s_mul_u64" | "v_mul_lo_u32" | "v_mul_u32_u24" | "v_mul_i32_i24" | "v_mul_u64" => {
            (Kind::Multiply, [b, c, none])
        }
        "s_lshl_b32" | "s_lshl_b64" => (Kind::Multiply, [b, power(c)?, none]),
        "v_lshlrev_b32" | "v_lshlrev_b64" => (Kind::Multiply, [c, power(b)?, none]),
        "v_lshl_add_u32" | "v_lshl_add_u64" => (Kind::MultiplyAdd, [b, power(c)?, d]),
        "v_lshl_or_b32" => (Kind::MultiplyOr, [b, power(c)?, d]),
        "v_mad_u32_u24" | "v_mad_i32_i24" | "v_mad_nc_u64_u32" | "v_mad_nc_i64_i32" => {
            (Kind::MultiplyAdd, [b, c, d])
        }
        "s_lshl3_add_u32" => (Kind::MultiplyAdd, [b, Operand::Constant(8), c]),
        "s_lshl4_add_u32" => (Kind::MultiplyAdd, [b, Operand::Constant(16), c]),
        "s_cselect_b32" | "s_cselect_b64" | "v_cndmask_b32" => (Kind::Select, [b, c, none]),
        "v_readfirstlane_b32" => (Kind::FirstLane, [b, none, none]),
        _ => return None,
    })
}

/// The test of a mnemonic such as `s_cmpk_lt_u32`, if it is one of those that end counted loops.
fn comparison(mnemonic: &str) -> Option<Comparison> {
    match mnemonic.split('_').skip(2).collect::<Vec<_>>()[..] {
        ["eq", "i32" | "u32"] => Some(Comparison::Equal),
        ["lg", "i32" | "u32"] => Some(Comparison::Unequal),
        ["lt", "i32" | "u32"] => Some(Comparison::Less),
        ["gt", "i32" | "u32"] => Some(Comparison::Greater),
        _ => None,
    }
}
