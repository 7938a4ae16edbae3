//! An instruction's text, reduced to what moves addresses, the stack pointer and control.

use super::memory::Address;

/// Scalar registers from 0, vector registers from [`FIRST_VGPR`], then accumulation registers.
pub type Register = u16;

/// The calling convention passes the return address in `s[30:31]`.
pub const RETURN_ADDRESS: Register = 30;
pub const STACK_POINTER: Register = 32;
pub const FRAME_POINTER: Register = 33;
const VCC: Register = 106;
pub const FIRST_VGPR: Register = 256;
const FIRST_AGPR: Register = 2048;
/// The VGPRs that an operand can name. `s_set_vgpr_msb` selects among banks of this many.
const BANK: Register = 256;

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

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Copy,
    Add,
    Subtract,
    /// Clears bits, as a realigned frame does with the stack pointer.
    Mask,
    ShiftRight,
    Multiply,
    GetPc,
    /// From memory into scalar registers. The sources add up to the address.
    LoadScalar,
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
pub enum Comparison {
    Equal,
    Unequal,
    Less,
    Greater,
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

        match mnemonic {
            "s_mov_b32"
            | "s_mov_b64"
            | "v_mov_b32"
            | "v_accvgpr_write_b32"
            | "v_accvgpr_read_b32"
            | "v_accvgpr_mov_b32" => plain(Kind::Copy, a, [b, none, none]),
            "s_movk_i32" => plain(Kind::Copy, a, [signed(b), none, none]),
            "s_addk_i32" | "s_addk_co_i32" => plain(Kind::Add, a, [a, signed(b), none]),
            "s_add_u32" | "s_add_i32" | "s_add_co_u32" | "s_add_co_i32" | "s_add_nc_u64" | "v_add_nc_u32" => {
                plain(Kind::Add, a, [b, c, none])
            }
            "v_add_u32" if d == none => plain(Kind::Add, a, [b, c, none]),
            "v_add_u32" | "v_add_co_u32" => Self { results: [a, b], ..plain(Kind::Add, a, [c, d, none]) },
            "s_sub_u32" | "s_sub_i32" | "s_sub_co_u32" | "s_sub_co_i32" => {
                plain(Kind::Subtract, a, [b, c, none])
            }
            "s_and_b32" | "s_andn2_b32" | "s_and_not1_b32" => plain(Kind::Mask, a, [b, c, none]),
            "s_mul_i32" | "s_mul_u64" => plain(Kind::Multiply, a, [b, c, none]),
            "s_lshl_b32" | "s_lshl_b64" => match c {
                Operand::Constant(bits @ ..32) => {
                    plain(Kind::Multiply, a, [b, Operand::Constant(1 << bits), none])
                }
                _ => plain(Kind::Other, a, [b, c, none]),
            },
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
            _ if starts(&["s_load_"]) => memory(Kind::LoadScalar, a, [b, c, none]),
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
        let compares_into_exec = starts(&["v_cmpx"]) && c == none;
        // Taking a source for a result only forgets a value, so doubtful cases write.
        let (results, sources) =
            if compares_into_exec || starts(&["s_setreg"]) || has(&["_store", "ds_write"]) {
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
        self.kind != Kind::Copy && self.results[0].registers().any(|register| register < FIRST_VGPR)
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

/// The value of the modifier `offset:N`.
fn offset(operands: &str) -> i32 {
    let value = operands.split_once(" offset:").and_then(|(_, rest)| number(rest.split(' ').next()?));
    value.unwrap_or(0) as i32
}

fn operand(text: &str) -> Operand {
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
