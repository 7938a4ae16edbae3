//! `compare`: pairing, the verdict, and the breakdown of a difference.

use serde_json::json;

use crate::support::{Folder, named};

fn with_probe(name: &str) -> Folder {
    let folder = Folder::new();
    std::fs::rename(folder.copy(&format!("corpus/probes/{name}.ll")), folder.path("module.ll")).unwrap();
    folder
}

#[test]
fn settings_come_from_the_object() {
    let folder = with_probe("recursion_self");
    folder.run(
        "llc-22 -mcpu=gfx1030 -mattr=+wavefrontsize64 --amdhsa-code-object-version=4 -filetype=obj module.ll",
    );
    let comparison = folder.scratchlint("compare module.ll module.o --format json").exits(0).json();
    let assumed = &comparison["inputs"][0]["assumed"];
    for (setting, value) in [("cpu", json!("gfx1030")), ("cov", json!(4)), ("wave_size", json!(64))] {
        assert_eq!(assumed[setting], json!({"value": value, "from": "object"}));
    }
    assert_eq!(named(&comparison["kernels"], "k_bare")["predicted"]["scratch_bytes"], 16400);
    folder.scratchlint("compare module.ll module.o --cov 5").exits(1);
}

#[test]
fn a_wrong_exact_size_or_flag_fails_whatever_the_tolerance() {
    let folder = with_probe("call_chain_and_diamond");
    folder.run("llc-22 -mcpu=gfx900 -filetype=obj module.ll");
    let text = String::from_utf8(folder.read("module.ll")).unwrap();
    for (from, to, field) in [
        ("[400 x i8]", "[404 x i8]", "scratch_bytes"),
        ("@large() noinline norecurse", "@large() noinline", "dynamic_stack"),
    ] {
        folder.write("edited.ll", text.replace(from, to));
        let comparison =
            folder.scratchlint("compare edited.ll module.o --tolerance 50% --format json").exits(1).json();
        let kernel = named(&comparison["kernels"], "k");
        assert_eq!((&kernel["agrees"], &kernel["differences"][0]["field"]), (&json!(false), &json!(field)));
    }
}

#[test]
fn an_estimate_is_held_to_the_tolerance_and_broken_down() {
    let folder = Folder::new();
    folder.copy("corpus/programs/demo.ll");
    // No model can know of this option, which makes the recursive helper save scalar registers to memory.
    folder.script("llc", r#"exec llc-22 -amdgpu-spill-sgpr-to-vgpr=false "$@""#);
    let compare = |options: &str| folder.scratchlint(&format!("compare demo.ll --llc ./llc {options}"));
    let comparison = compare("--tolerance 1024 --format json").exits(0).json();
    let kernel = named(&comparison["kernels"], "_Z8sum_treePK4NodePf");
    let size = |side: &str| kernel[side]["scratch_bytes"].as_i64().unwrap();
    let part = |name: &str| kernel["breakdown"][name].as_i64().unwrap();
    assert_eq!(kernel["differences"][0]["tolerated"], true);
    assert!(part("saved_registers") > 0 && part("allocas") == 0, "{kernel}");
    assert_eq!(
        ["allocas", "saved_registers", "spills", "padding", "callees"].map(part).iter().sum::<i64>(),
        size("actual") - size("predicted")
    );
    compare("--tolerance 0").exits(1);
    insta::assert_snapshot!(compare("--tolerance 1024").exits(0).stdout);
}

#[test]
fn kernels_on_one_side_are_listed_and_fail() {
    let folder = with_probe("call_external");
    folder.run("llc-22 -mcpu=gfx900 -filetype=obj module.ll");
    folder.write(
        "renamed.ll",
        String::from_utf8(folder.read("module.ll")).unwrap().replace("@k_plain", "@k_new"),
    );
    let kernels =
        folder.scratchlint("compare renamed.ll module.o --format json").exits(1).json()["kernels"].take();
    assert!(
        named(&kernels, "k_plain")["predicted"].is_null() && named(&kernels, "k_new")["actual"].is_null()
    );
    assert_eq!(named(&kernels, "k_norecurse")["agrees"], true);
}

#[test]
fn each_target_is_predicted_for_itself() {
    let folder = with_probe("flat_scratch_init");
    for cpu in ["gfx900", "gfx942"] {
        folder.run(&format!("llc-22 -mcpu={cpu} -filetype=obj module.ll -o {cpu}.o"));
    }
    let kernels = folder
        .scratchlint("compare module.ll gfx900.o gfx942.o --kernel k_call --format json")
        .exits(0)
        .json()["kernels"]
        .take();
    let seen: Vec<_> = kernels
        .as_array()
        .unwrap()
        .iter()
        .map(|pair| json!([pair["target"], pair["predicted"]["flat_scratch_init"]]))
        .collect();
    assert_eq!(seen, [json!(["gfx900", true]), json!(["gfx942", false])]);
}

#[test]
fn another_toolchain_sets_the_model() {
    let folder = with_probe("recursion_mutual");
    for release in [15, 19] {
        let comparison = folder
            .scratchlint(&format!("compare module.ll --cpu gfx900 --llc llc-{release} --format json"))
            .exits(0)
            .json();
        assert_eq!(comparison["inputs"][0]["assumed"]["llvm"], json!({"value": release, "from": "compiler"}));
    }
    assert!(folder.scratchlint("compare module.ll --llvm 19").exits(0).stdout.contains("through llc-19"));
    assert!(
        folder
            .scratchlint("compare module.ll --llc ./absent")
            .exits(2)
            .stderr
            .contains("cannot run ./absent")
    );
}

#[test]
fn assumed_sizes_are_overridden_as_in_llc() {
    for (probe, option, kernel, bytes) in [
        ("call_external", "assume-external-call-stack-size", "k_plain", 999),
        ("alloca_variable_size", "assume-dynamic-stack-object-size", "k_own", 1015),
    ] {
        let folder = with_probe(probe);
        folder.run(&format!("llc-22 -mcpu=gfx900 -amdgpu-{option}=999 -filetype=obj module.ll"));
        for compiled in ["module.o", "--cpu gfx900"] {
            let comparison = folder
                .scratchlint(&format!(
                    "compare module.ll {compiled} --{option} 999 --tolerance 0 --format json"
                ))
                .exits(0)
                .json();
            assert_eq!(named(&comparison["kernels"], kernel)["actual"]["scratch_bytes"], bytes);
        }
    }
}

#[test]
fn swapped_or_uncompilable_files_are_errors() {
    let folder = with_probe("call_external");
    folder.run("llc-22 -mcpu=gfx900 -filetype=obj module.ll");
    assert!(
        folder
            .scratchlint("compare module.o module.ll")
            .exits(2)
            .stderr
            .contains("give the IR that it was built from")
    );
    folder.copy("corpus/probes/frame_over_limit.ll");
    assert!(folder.scratchlint("compare frame_over_limit.ll").exits(2).stderr.contains("exceeds limit"));
}

fn array_kernel(folder: &Folder, file: &str, bytes: u32) {
    let module = format!(
        "target triple = \"amdgcn-amd-amdhsa\"
        define amdgpu_kernel void @k() {{
          %a = alloca [{bytes} x i8], align 4, addrspace(5)
          call void asm sideeffect \"\", \"v\"(ptr addrspace(5) %a)
          ret void
        }}
        !llvm.ident = !{{!0}}
        !0 = !{{!\"clang version 19.1.7\"}}"
    );
    folder.write(file, module);
}

#[test]
fn kernels_of_one_name_are_paired_whatever_the_order() {
    let folder = Folder::new();
    for (name, bytes) in [("a", 400), ("b", 4000)] {
        array_kernel(&folder, &format!("ir/{name}.ll"), bytes);
        folder.run(&format!("llc-19 -mcpu=gfx90a -filetype=obj ir/{name}.ll -o {name}.o"));
    }
    folder.scratchlint("compare ir a.o b.o").exits(0);
    folder.scratchlint("compare ir b.o a.o").exits(0);
}

#[test]
fn measuring_does_not_overrule_the_release_that_the_object_names() {
    let folder = Folder::new();
    array_kernel(&folder, "k.ll", 400);
    array_kernel(&folder, "other.ll", 4000);
    folder.run("llc-19 -mcpu=gfx90a -filetype=obj other.ll");
    let comparison = folder.scratchlint("compare k.ll other.o --measure --format json").exits(1).json();
    assert_eq!(comparison["inputs"][0]["assumed"]["llvm"], json!({"value": 19, "from": "object"}));
    let outcome = folder.scratchlint("compare k.ll other.o --measure").exits(1);
    assert!(outcome.stdout.contains("may be from other IR"));
}
