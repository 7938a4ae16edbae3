//! Measuring some kernels of a module gives the figures of compiling all of it.

use serde_json::Value;

use crate::support::{Folder, list, named};
use crate::{BUILT, stems};

const FIGURES: [&str; 7] =
    ["scratch_bytes", "dynamic_stack", "lds_bytes", "vgprs", "agprs", "sgprs", "vgpr_spills"];

#[track_caller]
fn assert_same(measured: &Value, real: &Value) {
    assert_eq!(measured["origin"], "measured");
    assert_eq!(FIGURES.map(|key| &measured[key]), FIGURES.map(|key| &real[key]), "{}", real["name"]);
}

#[test]
fn risky_compiles_only_the_kernels_in_doubt() {
    let (mut measured, mut predicted) = (0, 0);
    for stem in stems().step_by(3) {
        let found = BUILT.json(&format!("report --measure=risky {stem}.bc"));
        for real in list(&BUILT.json(&format!("report {stem}.o"))["kernels"]) {
            let kernel = named(&found["kernels"], real["name"].as_str().unwrap());
            if kernel["origin"] == "predicted" {
                assert_eq!(
                    (&kernel["spill_risk"], &kernel["scratch_bytes"]),
                    (&"none".into(), &real["scratch_bytes"])
                );
                predicted += 1;
            } else {
                assert_same(kernel, real);
                measured += 1;
            }
        }
    }
    assert!(measured > 0 && predicted > 0);
}

/// In each, `second` changes the figures of `first` without being called by it.
const ENTANGLED: [&str; 3] = [
    // A variable that a function uses is laid out for all kernels at once.
    r#"@a = internal addrspace(3) global [100 x i32] poison
       @b = internal addrspace(3) global [7 x i8] poison
       define internal void @both() noinline norecurse { store volatile i32 1, ptr addrspace(3) @a
         store volatile i8 1, ptr addrspace(3) @b
         ret void }
       define amdgpu_kernel void @first() { store volatile i8 1, ptr addrspace(3) @b
         ret void }
       define amdgpu_kernel void @second() { call void @both()
         ret void }"#,
    // An unknown callee is charged the registers of the largest function.
    r#"define void @wide() noinline norecurse { call void asm sideeffect "", "~{v90}"()
         ret void }
       define amdgpu_kernel void @first(ptr %pointer) { call void %pointer()
         ret void }
       define amdgpu_kernel void @second() { call void @wide()
         ret void }"#,
    // One call that is marked `tail` makes a local function save registers for all its callers.
    r#"define internal void @saves() noinline norecurse { call void asm sideeffect "", "~{v40},~{v41}"()
         ret void }
       define amdgpu_kernel void @first() { call void @saves()
         ret void }
       define amdgpu_kernel void @second() { tail call void @saves()
         ret void }"#,
];

#[test]
fn what_other_kernels_change_is_kept() {
    let folder = Folder::new();
    for module in ENTANGLED {
        folder.write("k.ll", format!("target triple = \"amdgcn-amd-amdhsa\"\n{module}"));
        for (llc, option) in [("llc-22", ""), ("llc-19", "--llc llc-19")] {
            folder.run(&format!("{llc} -mcpu=gfx900 -filetype=obj k.ll -o k.o"));
            let measured =
                folder.json(&format!("report k.ll --cpu gfx900 --measure --kernel first {option}"));
            assert_same(&measured["kernels"][0], named(&folder.json("report k.o")["kernels"], "first"));
        }
    }
}

#[test]
fn a_kernel_that_was_not_asked_for_is_not_compiled() {
    let folder = Folder::new();
    folder.write(
        "k.ll",
        r#"target triple = "amdgcn-amd-amdhsa"
           define amdgpu_kernel void @fine() { ret void }
           define amdgpu_kernel void @broken() { %r = call i32 asm "", "={no_such_register}"()
             store volatile i32 %r, ptr addrspace(1) null
             ret void }"#,
    );
    for option in ["", "--llc llc-19"] {
        folder.scratchlint(&format!("report k.ll --measure {option}")).exits(2);
        assert_eq!(
            folder.json(&format!("report k.ll --measure --kernel fine {option}"))["kernels"][0]["origin"],
            "measured"
        );
    }
}
