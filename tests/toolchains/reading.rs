//! Text and bitcode that the built-in LLVM does not take as it is.

use serde_json::{Value, json};

use crate::support::Folder;
use crate::{AMD_IDENT, corpus, report, with_ident};

/// The name and the line of the kernel's one stack object.
#[track_caller]
pub fn variable(folder: &Folder, arguments: &str) -> (Value, Value) {
    let why = folder.scratchlint(&format!("why --format json {arguments}")).exits(0).json();
    let object = &why["kernels"][0]["deepest_path"][0]["objects"][0];
    (object["name"].clone(), object["location"]["line"].clone())
}

#[test]
fn the_forks_debug_syntax_keeps_names_and_lines() {
    let folder = Folder::new();
    let plain = corpus("rocm/debug-variable.ll");
    for (usual, own) in [
        ("!DIExpression()", "!DIExpression(DIOpArg(0, ptr addrspace(5)), DIOpDeref([100 x i32]))"),
        ("line: 2, type: !8", "line: 2, type: !8, memorySpace: DW_MSPACE_LLVM_private"),
        (
            "!DIBasicType(name: \"int\", size: 32, encoding: DW_ATE_signed)",
            "!DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, size: 64, addressSpace: 1)",
        ),
        ("!DISubroutineType(", "!DISubroutineType(cc: DW_CC_LLVM_OpenCLKernel, "),
        ("(i32 %n) !dbg", "(i32 %n) memory(readwrite, target_mem: none) !dbg"),
    ] {
        assert!(plain.contains(usual));
        folder.write("k.ll", plain.replace(usual, own));
        assert_eq!(variable(&folder, "k.ll"), (json!("table"), json!(2)), "{own}");
    }
}

#[test]
fn an_intrinsic_whose_signature_changed_is_read() {
    let folder = Folder::new();
    let module = |size: &str, suffix: &str| {
        format!(
            "target triple = \"amdgcn-amd-amdhsa\"
            declare ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1{suffix}(ptr addrspace(1), i16, {size}, i32)
            define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %i) {{
              %a = alloca [100 x i32], align 4, addrspace(5)
              store volatile i32 %i, ptr addrspace(5) %a
              %r = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1{suffix}(ptr addrspace(1) %p, i16 0, {size} 64, i32 0)
              store i32 %i, ptr addrspace(7) %r
              ret void
            }}"
        )
    };
    folder.write("newer.ll", module("i32", ".i32"));
    folder.write("built-in.ll", module("i64", ""));
    folder.run("llc-22 -mcpu=gfx90a -filetype=obj built-in.ll -o k.o");
    folder.scratchlint("compare newer.ll k.o --tolerance 0").exits(0);
}

/// `debug-variable.bc` is `debug-variable.ll`, with [`AMD_IDENT`], through the `opt` of ROCm 6.4.
fn with_forks_bitcode() -> Folder {
    let folder = Folder::new();
    folder.copy("corpus/rocm/debug-variable.bc");
    folder.write("text.ll", with_ident(&corpus("rocm/debug-variable.ll"), AMD_IDENT));
    let opt = format!("[ $1 = --version ] && echo '{AMD_IDENT}' || cat {}", folder.path("text.ll").display());
    folder.script("rocm/lib/llvm/bin/opt", &opt);
    folder
}

#[test]
fn the_forks_bitcode_needs_a_toolchain_and_is_not_called_damaged() {
    let folder = with_forks_bitcode();
    let refusal = folder.scratchlint("why debug-variable.bc").exits(2).stderr;
    for words in ["AMD clang version 19", "--toolchain"] {
        assert!(refusal.contains(words), "{refusal}");
    }
    assert!(!refusal.contains("damaged"), "{refusal}");

    assert_eq!(variable(&folder, "debug-variable.bc --toolchain rocm"), (json!("table"), json!(2)));
    let found =
        folder.shell("ROCM_PATH=rocm scratchlint report --format json debug-variable.bc").exits(0).json();
    assert_eq!(found["inputs"][0]["assumed"]["rocm"], "6.4");
}

#[test]
fn the_forks_bitcode_is_called_damaged_when_it_is() {
    let folder = with_forks_bitcode();
    let whole = folder.read("debug-variable.bc");
    folder.write("cut.bc", &whole[..whole.len() / 8 * 4]);
    let refusal = folder.scratchlint("report cut.bc").exits(2).stderr;
    assert!(refusal.contains("cut short"), "{refusal}");
}

#[test]
fn debug_information_makes_the_fork_save_registers() {
    let folder = with_forks_bitcode();
    assert_eq!(report(&folder, "text.ll")["inputs"][0]["assumed"]["spill_cfi_saved_regs"], true);
    assert_eq!(report(&folder, "text.ll --llvm 19")["inputs"][0]["assumed"]["spill_cfi_saved_regs"], false);
}
