//! Callees that a descriptor with a fixed stack leaves out.

use serde_json::{Value, json};

use crate::compiler::{TRIPLE, build, frames};
use crate::support::{Folder, Outcome};
use crate::worker::without_worker;

const LLC: &str = "llc-22 -mcpu=gfx90a";
const WEAK: &str = "define weak hidden void @w(i32 %i) norecurse { ret void }";
const KERNEL: &str = "define amdgpu_kernel void @k(i32 %i) { call void @w(i32 %i)\n ret void }";
const STRONG: &str = "
    define hidden void @w(i32 %i) norecurse {
      %a = alloca [8000 x i32], addrspace(5)
      %p = getelementptr i32, ptr addrspace(5) %a, i32 %i
      store volatile i32 0, ptr addrspace(5) %p
      ret void
    }";

fn compile(folder: &Folder, llc: &str, name: &str, source: &str) {
    folder.write(&format!("{name}.ll"), format!("{TRIPLE}{source}"));
    build(folder, llc, name);
}

/// `both.so`, in which the linker chose the large `w`.
fn replaced(options: &str) -> Folder {
    let folder = Folder::new();
    compile(&folder, LLC, "weak", &format!("{WEAK}\n{KERNEL}"));
    compile(&folder, &format!("{LLC} {options}"), "strong", STRONG);
    folder.run("ld.lld-22 -shared weak.o strong.o -o both.so");
    folder
}

fn needed(outcome: Outcome) -> Value {
    outcome.json()["kernels"][0]["needed"].take()
}

#[test]
fn report_reads_the_calls_of_a_kernel_without_scratch() {
    let folder = replaced("-stack-size-section");
    let expected = json!({"bytes": frames(&folder, LLC, "strong")["w"], "bound": "exact"});
    assert_eq!(needed(folder.scratchlint("report --format json both.so")), expected);
    assert_eq!(needed(without_worker(&folder, "report --format json both.so"))["bound"], "at_least");
    folder.run("llvm-strip-22 both.so");
    assert_eq!(needed(folder.scratchlint("report --format json both.so"))["bound"], "at_least");
}

#[test]
fn a_call_in_inline_assembly_is_not_taken_for_none() {
    let calls = [r#""s_swappc_b64 s[30:31], $0", "s"(ptr @w)"#, r#""s_call_b64 s[30:31], w", ""()"#];
    for (cpu, call) in [("gfx90a", 0), ("gfx90a", 1), ("gfx1030", 1), ("gfx1100", 1), ("gfx1200", 1)] {
        let (folder, call) = (Folder::new(), calls[call]);
        let kernel =
            format!("define amdgpu_kernel void @k() {{ call void asm sideeffect {call}\n ret void }}");
        compile(
            &folder,
            &format!("llc-22 -mcpu={cpu} -stack-size-section"),
            "m",
            &format!("{STRONG}\n{kernel}"),
        );
        let needed = needed(folder.scratchlint("report --format json m.so"));
        assert!(
            needed["bytes"].as_u64() >= Some(32_000) || needed["bound"] == "at_least",
            "{cpu} {call}: {needed}"
        );
    }
}

#[test]
fn an_object_of_kernels_alone_is_exact_without_the_worker() {
    let folder = Folder::new();
    compile(&folder, LLC, "m", "define amdgpu_kernel void @k() { ret void }");
    folder.run("llvm-strip-22 m.so -o stripped.so");
    for file in ["m.o", "m.so", "stripped.so"] {
        let report = without_worker(&folder, &format!("report --format json {file}"));
        assert_eq!(needed(report), json!({"bytes": 0, "bound": "exact"}));
    }
}

#[test]
fn a_weak_callee_is_warned_of_before_and_after_it_is_replaced() {
    let folder = replaced("");
    for (file, words) in [("weak.o", "it is weak"), ("both.so", "no room for `w`")] {
        assert_eq!(needed(folder.scratchlint(&format!("why --format json {file}")))["bound"], "at_least");
        let shown = folder.scratchlint(&format!("lint --deny-warnings {file}")).exits(1).stdout;
        assert!(shown.contains("[under-reported-stack]") && shown.contains(words), "{shown}");
    }
}

#[test]
fn a_template_is_not_warned_of() {
    let folder = Folder::new();
    let template = STRONG.replace("hidden", "linkonce_odr hidden").replace("norecurse", "norecurse comdat");
    compile(&folder, LLC, "m", &format!("$w = comdat any\n{template}\n{KERNEL}"));
    compile(&folder, LLC, "other", "define amdgpu_kernel void @other() { ret void }");
    folder.run("ld.lld-22 -shared m.o other.o -o both.so");
    let shown = folder.scratchlint("lint m.o m.so both.so").exits(0).stdout;
    assert!(!shown.contains("under-reported-stack"), "{shown}");
}

#[test]
fn link_is_not_advised_for_objects() {
    let folder = Folder::new();
    folder.write("m.ll", format!("{TRIPLE}declare void @w(i32)\n{KERNEL}"));
    folder.run(&format!("{LLC} -filetype=obj m.ll -o m.o"));
    let shown = folder.scratchlint("lint m.o --link").stdout;
    assert!(shown.contains("--link takes only IR") && shown.contains("link the objects first"), "{shown}");
    assert_eq!(shown.matches("--link").count(), 1, "{shown}");
}
