//! `why` finds in machine code the causes that it finds in IR.

use serde_json::Value;

use crate::compiler::{TRIPLE, build, entries, kinds, text, why};
use crate::support::{Folder, named};

const PROBES: [&str; 15] = [
    "alloca_outside_entry",
    "alloca_variable_size",
    "call_alias",
    "call_chain_and_diamond",
    "call_defined_norecurse",
    "call_external",
    "call_hidden_in_asm",
    "call_indirect",
    "call_indirect_beside_direct",
    "call_unmarked_chain",
    "recursion_mutual",
    "recursion_self",
    "tail_call_basic",
    "tail_call_indirect",
    "tail_recursion",
];

fn agrees_with_ir(processor: &str) {
    let folder = Folder::new();
    for probe in PROBES {
        folder.copy(&format!("corpus/probes/{probe}.ll"));
        build(&folder, &format!("llc-22 -mcpu={processor}"), probe);
    }
    let all = |suffix: &str| PROBES.map(|probe| format!("{probe}{suffix}")).join(" ");
    let predicted = why(&folder, &format!("--cpu {processor} --llvm 22 {}", all(".ll")));
    let compiled = why(&folder, &all(".so"));
    let key = |kernel: &Value| {
        (text(&kernel["source"])[..].rsplit_once('.').unwrap().0.to_owned(), text(&kernel["name"]))
    };
    assert_eq!(entries(&predicted["kernels"]).count(), entries(&compiled["kernels"]).count());
    for kernel in entries(&predicted["kernels"]) {
        let found = entries(&compiled["kernels"]).find(|other| key(other) == key(kernel)).unwrap();
        let (mut expected, mut named) = (kinds(kernel), kinds(found));
        // Beside another cause, a missing attribute leaves no trace, and the answer must say so.
        if expected.len() > 1 && found.to_string().contains("cannot tell") {
            expected.retain(|kind| kind != "missing_norecurse");
        }
        named.retain(|kind| kind != "unknown");
        assert_eq!(named, expected, "{:?}", key(kernel));
    }
}

#[test]
fn as_in_ir_with_buffer_scratch() {
    agrees_with_ir("gfx90a");
}

#[test]
fn as_in_ir_with_flat_scratch() {
    agrees_with_ir("gfx1200");
}

#[test]
fn the_one_callee_without_norecurse_is_named() {
    let folder = Folder::new();
    let source = "
        define internal void @marked() noinline norecurse { call void asm sideeffect \"\", \"\"()\n ret void }
        define internal void @unmarked() noinline { call void @marked()\n ret void }
        define amdgpu_kernel void @fine() { call void @marked()\n ret void }
        define amdgpu_kernel void @dynamic() { call void @marked()\n call void @unmarked()\n ret void }";
    folder.write("m.ll", format!("{TRIPLE}{source}"));
    for llc in ["llc-22 -mcpu=gfx90a", "llc-19 -mcpu=gfx1100"] {
        build(&folder, llc, "m");
        let why = why(&folder, "m.so");
        assert!(kinds(named(&why["kernels"], "fine")).is_empty());
        let causes = &named(&why["kernels"], "dynamic")["causes"];
        assert_eq!(entries(causes).count(), 1, "{causes:#}");
        assert_eq!(causes[0]["kind"], "missing_norecurse");
        assert_eq!(causes[0]["path"], serde_json::json!(["dynamic", "unmarked"]));
    }
}

#[test]
fn a_dynamic_alloca_is_found_where_the_descriptor_has_no_flag() {
    let folder = Folder::new();
    folder.copy("corpus/probes/alloca_outside_entry.ll");
    build(&folder, "llc-19 -mcpu=gfx900 --amdhsa-code-object-version=4", "alloca_outside_entry");
    let why = why(&folder, "alloca_outside_entry.so");
    assert_eq!(kinds(named(&why["kernels"], "k_conditional")), ["dynamic_alloca"]);
}

#[test]
fn scratch_that_only_a_failing_path_needs_is_noted() {
    let folder = Folder::new();
    for (ending, is_cold) in [("call void @llvm.trap()\n unreachable", true), ("ret void", false)] {
        let source = format!(
            "{TRIPLE}declare void @llvm.trap()
             declare void @complain()
             define amdgpu_kernel void @k(i1 %bad) {{
               br i1 %bad, label %fail, label %done
             fail:
               call void @complain()
               {ending}
             done:
               ret void
             }}"
        );
        folder.write("m.ll", source);
        for llc in ["llc-22 -mcpu=gfx90a", "llc-22 -mcpu=gfx1100"] {
            build(&folder, llc, "m");
            let lint = folder.scratchlint("lint --format json m.so").json();
            let noted = entries(&lint["findings"]).any(|finding| finding["rule"] == "cold-path-scratch");
            assert_eq!(noted, is_cold, "{llc}: {lint:#}");
        }
    }
}

#[test]
fn a_cycle_under_a_static_kernel_is_a_false_norecurse() {
    let folder = Folder::new();
    folder.copy("corpus/probes/recursion_false_norecurse.ll");
    build(&folder, "llc-22 -mcpu=gfx90a", "recursion_false_norecurse");
    let lint = folder.scratchlint("lint --format json recursion_false_norecurse.so").exits(1).json();
    assert!(entries(&lint["findings"]).any(|finding| finding["rule"] == "false-norecurse"), "{lint:#}");
}
