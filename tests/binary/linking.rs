//! The linker never recomputes a descriptor, so a call into another object is not counted.

use serde_json::Value;

use crate::compiler::{TRIPLE, build, entries, kinds, text, why};
use crate::support::{Folder, Outcome, named};

const CALLER: &str = "
    declare void @big(i32)
    define amdgpu_kernel void @k(i32 %n) { call void @big(i32 %n)\n ret void }";

const KEEP: &str = "call void asm sideeffect \"\", \"v\"(ptr addrspace(5) %a)";
const FILL: &str = "
      br label %loop
    loop:
      %i = phi i32 [ 0, %entry ], [ %next, %loop ]
      %p = getelementptr i32, ptr addrspace(5) %a, i32 %i
      store volatile i32 %n, ptr addrspace(5) %p
      %next = add nuw nsw i32 %i, 1
      %done = icmp eq i32 %next, 8000
      br i1 %done, label %exit, label %loop
    exit:";
const TOUCH_LAST: &str = "
    %p = getelementptr i32, ptr addrspace(5) %a, i32 7999
    store volatile i32 %n, ptr addrspace(5) %p";

/// Links the caller with a callee that has 32,000 bytes of locals and does `body` with them.
fn linked(llc: &str, body: &str) -> Folder {
    let folder = Folder::new();
    let callee = format!(
        "define hidden void @helper() noinline norecurse {{ call void asm sideeffect \"\", \"\"()\n ret void }}
         define void @big(i32 %n) noinline norecurse {{
         entry:
           %a = alloca [8000 x i32], align 4, addrspace(5)
           {body}
           ret void
         }}"
    );
    for (name, source) in [("caller", CALLER), ("callee", &callee)] {
        folder.write(&format!("{name}.ll"), format!("{TRIPLE}{source}"));
        build(&folder, llc, name);
    }
    folder.run("ld.lld-22 -shared caller.o callee.o -o both.so");
    folder
}

fn overflow(lint: &Outcome) -> Option<Value> {
    entries(&lint.json()["findings"]).find(|finding| finding["rule"] == "stack-overflow").cloned()
}

#[test]
fn a_large_frame_in_another_object_overflows() {
    let calls_on = format!("{KEEP}\n call void @helper()");
    let cases = [
        ("llc-22 -mcpu=gfx90a -stack-size-section", KEEP),
        ("llc-22 -mcpu=gfx90a -O0 -frame-pointer=all", KEEP),
        ("llc-22 -mcpu=gfx1100", &calls_on),
        ("llc-22 -mcpu=gfx90a", FILL),
        ("llc-22 -mcpu=gfx1200", FILL),
        ("llc-22 -mcpu=gfx1030", TOUCH_LAST),
        ("llc-19 -mcpu=gfx942", TOUCH_LAST),
    ];
    for (llc, body) in cases {
        let folder = linked(llc, body);
        let why = why(&folder, "both.so");
        let kernel = named(&why["kernels"], "k");
        assert_eq!(kernel["scratch_bytes"], 0);
        assert_eq!(kinds(kernel), ["external_call"], "{llc}: {body}");
        assert!((32_000..32_100).contains(&kernel["needed"]["bytes"].as_u64().unwrap()), "{llc}: {kernel:#}");
        let finding = overflow(&folder.scratchlint("lint --format json both.so").exits(1)).unwrap();
        assert!(text(&finding["message"]).contains("big"), "{finding:#}");
    }
}

#[test]
fn a_frame_that_the_code_hides_does_not_pass_for_fitting() {
    let folder = linked("llc-22 -mcpu=gfx90a", KEEP);
    let why = why(&folder, "both.so");
    assert_eq!(named(&why["kernels"], "k")["needed"]["bound"], "at_least");
    let lint = folder.scratchlint("lint --deny-warnings both.so").exits(1);
    assert!(
        lint.stdout.contains("big") && format!("{lint:?}").contains("-fstack-size-section"),
        "{}",
        lint.stdout
    );
}

#[test]
fn without_resource_symbols_a_small_callee_is_not_blamed_for_lacking_norecurse() {
    let folder = linked("llc-22 -mcpu=gfx90a", "");
    folder.run("llvm-strip-22 both.so");
    let why = why(&folder, "both.so");
    let kernel = named(&why["kernels"], "k");
    assert!(!kinds(kernel).contains(&"missing_norecurse".to_owned()), "{kernel:#}");
    assert!(kernel.to_string().contains("cannot tell"), "{kernel:#}");
}
