//! Instructions as LLVM prints them, with what AMD's manuals say that they do.

use super::*;

fn parse(line: &str) -> Issued {
    let (mnemonic, operands) = line.split_once(' ').unwrap_or((line, ""));
    Parser::default().parse(mnemonic, operands)
}

fn operands<const N: usize>(text: &str) -> [Operand; N] {
    let mut words = text.split(' ');
    std::array::from_fn(|_| Operand::parse(words.next().unwrap_or_default()))
}

#[test]
fn operands_by_their_text() {
    let registers = |first, count| Operand::Registers { first, count };
    let cases = [
        ("s32", registers(32, 1)),
        ("v[2:3]", registers(FIRST_VGPR + 2, 2)),
        ("a[0:15] offset:4", registers(FIRST_AGPR, 16)),
        ("v1.h", registers(FIRST_VGPR + 1, 1)),
        ("vcc", registers(106, 2)),
        ("exec_lo", Operand::Exec),
        ("-16", Operand::Constant(0xffff_fff0)),
        ("lit64(0x100000020)", Operand::Constant(32)),
        ("off", Operand::Absent),
        ("-v1", Operand::Other),
        ("v[3:2]", Operand::Other),
        ("v[0:70000]", Operand::Other),
        ("src_shared_base", Operand::Other),
        ("é", Operand::Other),
    ];
    for (text, expected) in cases {
        assert_eq!(Operand::parse(text), expected, "{text}");
    }
}

#[test]
fn operations() {
    use Addressing::{Buffer, Scratch};
    let cases = [
        ("s_addk_i32 s32, 0xfc00", Kind::Add, "s32", "s32 -1024", 0),
        ("v_add_u32_e32 v0, s4, v1", Kind::Add, "v0", "s4 v1", 0),
        ("v_add_u32_e32 v0, vcc, s4, v1", Kind::Add, "v0 vcc", "s4 v1", 0),
        ("v_lshlrev_b64 v[0:1], 3, v[2:3]", Kind::Multiply, "v[0:1]", "v[2:3] 8", 0),
        ("v_lshlrev_b32_e32 v0, v1, v2", Kind::Other, "v0", "v1 v2", 0),
        ("v_mad_u64_u32 v[0:1], null, v2, 24, s[4:5]", Kind::MultiplyAdd, "v[0:1]", "v2 24 s[4:5]", 0),
        ("v_addc_co_u32_e32 v1, vcc, 0, v1, vcc", Kind::Other, "v1 vcc", "vcc 0 v1", 0),
        ("s_cmpk_lt_i32 s4, 0xffff", Kind::Compare(Comparison::Less), "", "s4 -1", 0),
        ("s_cmpk_lt_u32 s4, 0xffff", Kind::Compare(Comparison::Less), "", "s4 65535", 0),
        ("s_cbranch_scc1 65534", Kind::BranchIf(Some(true)), "", "-8", -8),
        ("s_cbranch_execz .LBB0_2", Kind::BranchIf(None), "", "0", 0),
        ("s_add_pc_i64 0x40000", Kind::Branch, "", "0x40000", 0x40000),
        ("s_add_pc_i64 s[0:1]", Kind::Jump, "", "?", 0),
        ("s_swap_pc_i64 s[30:31], s[0:1]", Kind::Call, "s[30:31]", "s[0:1]", 0),
        ("s_trap 2", Kind::Trap, "", "2", 0),
        ("s_trap 3", Kind::Other, "", "3", 0),
        ("global_load_dwordx2 v[0:1], v[2:3], off offset:-8", Kind::Load, "v[0:1]", "v[2:3] off 1", -8),
        ("global_load_b64 v[0:1], v2, s[4:5] scale_offset", Kind::Load, "v[0:1]", "s[4:5] v2 8", 0),
        (
            "buffer_store_dword v40, off, s[4:7], s33 offset:12",
            Kind::StoreStack(Buffer(4)),
            "",
            "off s33 v40",
            12,
        ),
        (
            "scratch_load_b128 v[4:7], off, s32 offset:16 th:TH_LOAD_LU",
            Kind::LoadStack(Scratch),
            "v[4:7]",
            "off s32",
            16,
        ),
        ("buffer_load_dword v1, s[0:3], 0 offen lds", Kind::Other, "v1", "s[0:3] 0", 0),
        ("v_cmpx_eq_u32_e32 s4, v0", Kind::Other, "", "s4 v0", 0),
    ];
    for (line, kind, results, sources, offset) in cases {
        let found = parse(line).first;
        let expected = (kind, operands(results), operands(sources), offset);
        assert_eq!((found.kind, found.results, found.sources, found.offset), expected, "{line}");
    }
}

#[test]
fn vector_registers() {
    let cases = [
        ("v_fma_f64 v[0:1], -|v[2:3]|, s[4:5], neg(v[6:7])", "v[2:3] v[6:7]", "v[0:1]"),
        ("v_fmac_f32_e32 v0, v1, v2", "v1 v2 v0", "v0"),
        ("v_swap_b32 v0, v1", "v1 v0", "v1 v0"),
        ("v_movrels_b32_e32 v0, v8", "v[8:39]", "v0"),
        ("v_mov_b16_e32 v1.h, v2.l", "v2.l", "v1.h"),
        ("v_add_f16_sdwa v0, v1, v2 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE", "v1 v2", "v0.h"),
        ("v_mov_b32_dpp v0, v1 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf", "v1 v0", "v0"),
        ("v_mov_b32_dpp v0, v1 row_shr:1 row_mask:0xf bank_mask:0xf bound_ctrl:1", "v1", "v0"),
        ("v_mfma_f32_4x4x1f32 a[0:3], v0, v1, a[0:3]", "v0 v1 a[0:3]", "a[0:3]"),
        ("v_dual_mov_b32 v0, v2 :: v_dual_fmac_f32 v1, v3, v4", "v2 v3 v4 v1", "v0 v1"),
        ("v_cmpx_lt_f32_e32 v0, v1", "v1 v0", ""),
        ("ds_read_u16_d16 v0, v1", "v1", "v0.l"),
        ("ds_add_u32 v0, v1", "v1 v0", ""),
        ("ds_storexchg_rtn_b32 v0, v1, v2", "v1 v2", "v0"),
        ("global_atomic_add v[0:1], v2, off", "v2 v[0:1]", ""),
        ("global_atomic_add v3, v[0:1], v2, off glc", "v[0:1] v2", "v3"),
        ("buffer_atomic_add v0, off, s[0:3], 0 sc0", "v0", "v0"),
        ("image_sample v[0:3], [v4, v7], s[0:7], s[8:11] dmask:0xf", "v4 v7", "v[0:3]"),
        ("v_mov_b32_e32 v0 /*v256*/, v1", "v1", "v0"),
        ("s_mov_b32 s0, 1", "", ""),
    ];
    for (line, reads, writes) in cases {
        let found = parse(line).first;
        assert_eq!(*found.reads, Vec::from_iter(Span::all_in(reads)), "{line}");
        assert_eq!(*found.writes, Vec::from_iter(Span::all_in(writes)), "{line}");
    }
}

#[test]
fn changes_of_exec() {
    let cases = [
        ("s_and_saveexec_b64 s[4:5], vcc", Some(ExecChange::SaveAndNarrow)),
        ("s_and_not1_saveexec_b32 s0, s0", Some(ExecChange::Else)),
        ("s_or_saveexec_b64 s[4:5], -1", Some(ExecChange::All)),
        ("s_or_b64 exec, exec, s[4:5]", Some(ExecChange::Widen)),
        ("s_xor_b32 exec_lo, exec_lo, s4", Some(ExecChange::Flip)),
        ("s_mov_b64 exec, s[4:5]", Some(ExecChange::Set)),
        ("s_mov_b32 s0, exec_lo", Some(ExecChange::Save)),
        ("s_not_b64 exec, exec", Some(ExecChange::Other)),
        ("v_cmpx_eq_u32_e32 -1, v0", Some(ExecChange::Compare)),
        ("s_andn2_b64 exec, exec, s[4:5]", None),
        ("s_and_b64 vcc, exec, -1", None),
        ("s_cmp_lg_u64 exec, 0", None),
        ("s_cbranch_execz 4", None),
    ];
    for (line, expected) in cases {
        assert_eq!(parse(line).first.exec, expected, "{line}");
    }
}

#[test]
fn waits() {
    let cases = [
        ("s_waitcnt vmcnt(3) lgkmcnt(0)", Some(3), Some(0)),
        ("s_waitcnt expcnt(0)", None, None),
        ("s_waitcnt 0", Some(0), Some(0)),
        ("s_wait_loadcnt_dscnt 0x201", Some(2), Some(1)),
        ("s_wait_kmcnt 0x0", None, None),
    ];
    for (line, device, lds) in cases {
        assert_eq!(parse(line).first.kind, Kind::Wait(Outstanding { device, lds }), "{line}");
    }
}

#[test]
fn a_pair_is_ordered_so_that_each_reads_the_old_value() {
    let Issued { first, second } = parse("v_dual_mov_b32 v0, s4 :: v_dual_mov_b32 v1, v0");
    assert_eq!([first.results[0], second.unwrap().results[0]], operands("v1 v0"));
}
