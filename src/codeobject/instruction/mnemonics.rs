//! What each mnemonic does, as tables. A row lists patterns, in which `*` stands for any text. The first row that fits holds.

use super::Addressing::{Buffer, Flat, Scratch};
use super::{ExecChange, Kind, MemoryKind, Outstanding};
use crate::support::loops::Comparison::{Equal, Greater, Less, Unequal};

/// Where a result or a source comes from.
#[derive(Debug, Clone, Copy)]
pub enum Field {
    /// The operand at this position in the text.
    At(usize),
    /// That operand, as a signed number of 16 bits.
    Short(usize),
    /// That operand, as a distance in words.
    Words(usize),
    /// Two to the power of that operand, which must be a constant.
    PowerOfTwo(usize),
    Number(u32),
    /// The unit of a load's index: its own size under `scale_offset`, or else a byte.
    Scale,
    Unknown,
    Absent,
}

use Field::{Absent as NO, Number, PowerOfTwo, Scale, Short, Unknown, Words};
const A: Field = Field::At(0);
const B: Field = Field::At(1);
const C: Field = Field::At(2);
const D: Field = Field::At(3);
const E: Field = Field::At(4);

/// The kind, the results and the sources.
pub type Operation = (Kind, [Field; 2], [Field; 3]);

/// Taking a source for a result only forgets a value, so an instruction that is not listed writes its first operand.
pub const UNLISTED: Operation = (Kind::Other, [A, NO], [B, C, D]);
const WAIT: Kind = Kind::Wait(Outstanding { device: None, lds: None });

#[rustfmt::skip]
const OPERATIONS: &[(&str, Operation)] = &[
    ("s_mov_b32 s_mov_b64 v_mov_b32 v_mov_b64 v_accvgpr_write_b32 v_accvgpr_read_b32 v_accvgpr_mov_b32",
                                            (Kind::Copy, [A, NO], [B, NO, NO])),
    ("s_movk_i32",                          (Kind::Copy, [A, NO], [Short(1), NO, NO])),
    ("s_cselect_b32 s_cselect_b64 v_cndmask_b32", (Kind::Select, [A, NO], [B, C, NO])),
    ("v_readfirstlane_b32",                 (Kind::FirstLane, [A, NO], [B, NO, NO])),
    ("v_writelane_b32",                     (Kind::WriteLane, [A, NO], [B, C, NO])),
    ("v_readlane_b32",                      (Kind::ReadLane, [A, NO], [B, C, NO])),

    // The arithmetic with which compilers move the stack pointer, scale an index and choose a table.
    ("s_add_u32 s_add_i32 s_add_co_u32 s_add_co_i32 s_add_nc_u64 v_add_u32 v_add_nc_u32 v_add_nc_u64",
                                            (Kind::Add, [A, NO], [B, C, NO])),
    ("v_add_co_u32",                        (Kind::Add, [A, B], [C, D, NO])),
    ("s_addk_i32 s_addk_co_i32",            (Kind::Add, [A, NO], [A, Short(1), NO])),
    ("s_sub_u32 s_sub_i32 s_sub_co_u32 s_sub_co_i32", (Kind::Subtract, [A, NO], [B, C, NO])),
    ("s_and_b32 s_and_b64 v_and_b32",       (Kind::Mask, [A, NO], [B, C, NO])),
    ("s_andn2_b32 s_and_not1_b32",          (Kind::MaskOut, [A, NO], [B, C, NO])),
    ("s_or_b32 v_or_b32",                   (Kind::Or, [A, NO], [B, C, NO])),
    ("s_lshr_b32",                          (Kind::ShiftRight, [A, NO], [B, C, NO])),
    ("v_lshrrev_b32",                       (Kind::ShiftRight, [A, NO], [C, B, NO])),
    ("s_mul_i32 s_mul_u64 v_mul_lo_u32 v_mul_u32_u24 v_mul_i32_i24 v_mul_u64",
                                            (Kind::Multiply, [A, NO], [B, C, NO])),
    ("s_mulk_i32",                          (Kind::Multiply, [A, NO], [A, Short(1), NO])),
    ("s_lshl_b32 s_lshl_b64",               (Kind::Multiply, [A, NO], [B, PowerOfTwo(2), NO])),
    ("v_lshlrev_b32 v_lshlrev_b64",         (Kind::Multiply, [A, NO], [C, PowerOfTwo(1), NO])),
    ("v_lshl_add_u32 v_lshl_add_u64",       (Kind::MultiplyAdd, [A, NO], [B, PowerOfTwo(2), D])),
    ("v_lshl_or_b32",                       (Kind::MultiplyOr, [A, NO], [B, PowerOfTwo(2), D])),
    ("s_lshl3_add_u32",                     (Kind::MultiplyAdd, [A, NO], [B, Number(8), C])),
    ("s_lshl4_add_u32",                     (Kind::MultiplyAdd, [A, NO], [B, Number(16), C])),
    ("v_mad_u32_u24 v_mad_i32_i24 v_mad_nc_u64_u32 v_mad_nc_i64_i32", (Kind::MultiplyAdd, [A, NO], [B, C, D])),
    ("v_mad_u64_u32 v_mad_i64_i32 v_mad_co_u64_u32 v_mad_co_i64_i32", (Kind::MultiplyAdd, [A, B], [C, D, E])),

    // Control.
    ("s_getpc_b64 s_get_pc_i64",            (Kind::GetPc, [A, NO], [NO; 3])),
    ("s_swappc_b64 s_swap_pc_i64",          (Kind::Call, [A, NO], [B, NO, NO])),
    ("s_call_b64 s_call_i64",               (Kind::CallRelative, [A, NO], [Words(1), NO, NO])),
    ("s_setpc_b64 s_set_pc_i64",            (Kind::Jump, [NO; 2], [A, NO, NO])),
    ("s_branch",                            (Kind::Branch, [NO; 2], [Words(0), NO, NO])),
    ("s_add_pc_i64",                        (Kind::Branch, [NO; 2], [A, NO, NO])),
    ("s_cbranch_scc0",                      (Kind::BranchIf(Some(false)), [NO; 2], [Words(0), NO, NO])),
    ("s_cbranch_scc1",                      (Kind::BranchIf(Some(true)), [NO; 2], [Words(0), NO, NO])),
    ("s_cbranch_*",                         (Kind::BranchIf(None), [NO; 2], [Words(0), NO, NO])),
    ("s_trap",                              (Kind::Trap, [NO; 2], [A, NO, NO])),
    ("s_endpgm* s_code_end",                (Kind::End, [NO; 2], [NO; 3])),
    ("s_set_vgpr_msb",                      (Kind::SelectBanks, [NO; 2], [Short(0), NO, NO])),
    ("s_set_gpr_idx_on",                    (Kind::IndexSource(true), [NO; 2], [NO; 3])),
    ("s_set_gpr_idx_off",                   (Kind::IndexSource(false), [NO; 2], [NO; 3])),
    ("s_wait*",                             (WAIT, [NO; 2], [NO; 3])),

    // The comparisons that end counted loops, and then all others.
    ("s_cmpk_eq_i32",                       (Kind::Compare(Equal), [NO; 2], [A, Short(1), NO])),
    ("s_cmpk_lg_i32",                       (Kind::Compare(Unequal), [NO; 2], [A, Short(1), NO])),
    ("s_cmpk_lt_i32",                       (Kind::Compare(Less), [NO; 2], [A, Short(1), NO])),
    ("s_cmpk_gt_i32",                       (Kind::Compare(Greater), [NO; 2], [A, Short(1), NO])),
    ("s_cmp_eq_i32 s_cmp*_eq_u32",          (Kind::Compare(Equal), [NO; 2], [A, B, NO])),
    ("s_cmp_lg_i32 s_cmp*_lg_u32",          (Kind::Compare(Unequal), [NO; 2], [A, B, NO])),
    ("s_cmp_lt_i32 s_cmp*_lt_u32",          (Kind::Compare(Less), [NO; 2], [A, B, NO])),
    ("s_cmp_gt_i32 s_cmp*_gt_u32",          (Kind::Compare(Greater), [NO; 2], [A, B, NO])),
    ("s_cmp* s_bitcmp*",                    (Kind::Compare(Equal), [NO; 2], [A, Unknown, B])),

    // Memory. The low half of a flat address into scratch is the private one.
    ("s_load_*",                            (Kind::Load, [A, NO], [B, C, Scale])),
    ("global_load_dwordx* global_load_b64* global_load_b128*", (Kind::Load, [A, NO], [C, B, Scale])),
    ("buffer_load_*",                       (Kind::LoadStack(Buffer(0)), [A, NO], [B, D, NO])),
    ("buffer_store_*",                      (Kind::StoreStack(Buffer(0)), [NO; 2], [B, D, A])),
    ("scratch_load_*",                      (Kind::LoadStack(Scratch), [A, NO], [B, C, NO])),
    ("scratch_store_*",                     (Kind::StoreStack(Scratch), [NO; 2], [A, C, B])),
    ("flat_load_*",                         (Kind::LoadStack(Flat), [A, NO], [B, C, NO])),
    ("flat_store_*",                        (Kind::StoreStack(Flat), [NO; 2], [A, C, B])),

    // Others that have no result, or two.
    ("s_setreg* *_store* ds_write*",        (Kind::Other, [NO; 2], [A, B, C])),
    ("v_*_co_* v_*swap* v_div_scale* v_*64_u32* v_*64_i32* v_addc* v_subb*", (Kind::Other, [A, B], [B, C, D])),
];

/// The instructions that change EXEC without naming it.
const IMPLIED_EXEC: &[(&str, ExecChange)] = &[
    ("s_and_saveexec_*", ExecChange::SaveAndNarrow),
    ("s_andn2_saveexec_* s_and_not1_saveexec_*", ExecChange::Else),
    ("s_or_saveexec_*", ExecChange::Widen),
    ("s_*exec_b*", ExecChange::Other),
    ("v_cmpx*", ExecChange::Compare),
];

/// What an instruction does whose result is EXEC: if its first source is EXEC too, and if it is not.
type NamedExec = (Option<ExecChange>, ExecChange);

const NAMED_EXEC: &[(&str, NamedExec)] = &[
    ("s_mov_b*", (Some(ExecChange::Set), ExecChange::Set)),
    ("s_and_b*", (Some(ExecChange::Narrow), ExecChange::Set)),
    ("s_xor_b*", (Some(ExecChange::Flip), ExecChange::Set)),
    ("s_or_b*", (Some(ExecChange::Widen), ExecChange::Widen)),
    // The lanes that have finished a loop wait for the others, and see nothing that those do.
    ("s_andn2_b* s_and_not1_b*", (None, ExecChange::Other)),
];

const MEMORY: &[(&str, MemoryKind)] = &[
    ("ds_*swizzle* ds_*permute* ds_nop ds_gws_* ds_ordered_*", MemoryKind::Crossbar),
    ("ds_*", MemoryKind::Lds),
    ("flat_*", MemoryKind::Flat),
    ("global_* buffer_* tbuffer_* scratch_* image_* cluster_*", MemoryKind::Device),
];

/// What becomes of the vector registers of the first operand.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FirstOperand {
    /// The instruction names no vector register.
    Scalar,
    Read,
    Written,
    /// It is added to, or only some of its lanes or bits are replaced.
    Updated,
    WrittenLow,
    WrittenHigh,
    /// Both operands are read and written.
    Swapped,
    /// It is written from any register of a tuple, of which only the first is named.
    WrittenFromTuple,
    /// An atomic operation has a result only if a modifier asks for it. Some put that in the place of their data.
    Atomic {
        is_data: bool,
    },
}

#[rustfmt::skip]
const FIRST_OPERANDS: &[(&str, FirstOperand)] = &[
    ("s_*",                                   FirstOperand::Scalar),
    ("v_cmpx* exp export",                    FirstOperand::Read),
    ("global_*atomic* flat_*atomic*",         FirstOperand::Atomic { is_data: false }),
    ("buffer_*atomic* image_*atomic*",        FirstOperand::Atomic { is_data: true }),
    ("ds_*_rtn* ds_*permute*",                FirstOperand::Written),
    ("*store* ds_write* *_lds* *prefetch*",   FirstOperand::Read),
    ("v*_swap_*",                             FirstOperand::Swapped),
    ("v_movreld*",                            FirstOperand::Updated),
    ("v_*movrel*",                            FirstOperand::WrittenFromTuple),
    ("*_fmac_* *_mac_* *dot2c* *dot4c* *dot8c* *dot2acc* *smfmac* *swmmac* v_writelane* v_permlane16_b32 v_permlanex16* \
      v_permlane16_var* *cvt_pk_fp8* *cvt_pk_bf8*",
                                              FirstOperand::Updated),
    ("*d16_hi* *mixhi*",                      FirstOperand::WrittenHigh),
    ("*format*",                              FirstOperand::Written),
    ("*_d16* *mixlo*",                        FirstOperand::WrittenLow),
    ("ds_*read* ds_*load* ds_swizzle* ds_append ds_consume ds_ordered* ds_bvh*", FirstOperand::Written),
    ("ds_*",                                  FirstOperand::Read),
];

/// All that the tables say of one mnemonic.
#[derive(Debug, Clone, Copy)]
pub struct Mnemonic {
    pub operation: Operation,
    pub implied_exec: Option<ExecChange>,
    pub named_exec: NamedExec,
    pub memory: Option<MemoryKind>,
    pub first_operand: FirstOperand,
}

impl Mnemonic {
    pub fn look_up(mnemonic: &str) -> Self {
        let name = &without_encoding(mnemonic).replace("v_dual_", "v_");
        Self {
            operation: row(OPERATIONS, name).unwrap_or(UNLISTED),
            implied_exec: row(IMPLIED_EXEC, name),
            named_exec: row(NAMED_EXEC, name).unwrap_or((Some(ExecChange::Other), ExecChange::Other)),
            memory: row(MEMORY, name),
            first_operand: row(FIRST_OPERANDS, name).unwrap_or(FirstOperand::Written),
        }
    }
}

pub fn without_encoding(mnemonic: &str) -> &str {
    mnemonic.trim_end_matches("_e32").trim_end_matches("_e64")
}

fn row<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    let found = table.iter().find(|(patterns, _)| patterns.split(' ').any(|pattern| fits(pattern, name)));
    found.map(|&(_, value)| value)
}

fn fits(pattern: &str, name: &str) -> bool {
    let Some((start, rest_of_pattern)) = pattern.split_once('*') else { return pattern == name };
    let Some(rest) = name.strip_prefix(start) else { return false };
    match rest_of_pattern.split_once('*') {
        None => rest.ends_with(rest_of_pattern),
        Some((middle, _)) => rest.find(middle).is_some_and(|at| fits(rest_of_pattern, &rest[at..])),
    }
}
