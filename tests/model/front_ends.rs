//! IR as front ends really write it.

use serde_json::{Value, json};

use crate::support::{Folder, Outcome, named, repository};

const HIP: &str =
    "-x hip -nogpuinc -nogpulib --offload-arch=gfx90a --offload-device-only --no-gpu-bundle-output";

fn input(folder: &Folder, arguments: &str) -> Value {
    folder.scratchlint(&format!("report --format json {arguments}")).exits(0).json()["inputs"][0].take()
}

fn assert_agrees(folder: &Folder, arguments: &str, kernels: usize) {
    let comparison = folder.scratchlint(&format!("compare --format json {arguments}")).exits(0).json();
    assert_eq!(comparison["kernels"].as_array().unwrap().len(), kernels, "{comparison:#}");
}

#[test]
fn hip_agrees_with_its_own_compiler() {
    let folder = Folder::new();
    folder.copy("corpus/programs/demo.hip");
    for (clang, level) in [(22, "-O3"), (22, "-O2 -g"), (19, "-O2")] {
        folder.run(&format!("clang-{clang} {HIP} {level} -c -emit-llvm demo.hip -o demo.bc"));
        folder.run(&format!("llc-{clang} -mcpu=gfx90a -filetype=obj demo.bc -o demo.o"));
        assert_agrees(&folder, "demo.bc demo.o", 4);
        assert_eq!(input(&folder, "demo.bc")["assumed"]["llvm"], json!({"value": clang, "from": "module"}));
    }
}

#[test]
fn unoptimized_modules_are_recognized() {
    let folder = Folder::new();
    folder.copy("corpus/programs/demo.hip");
    folder.run(&format!("clang-22 {HIP} -O0 -g -c -emit-llvm demo.hip -o demo.bc"));
    assert_eq!(input(&folder, "demo.bc")["assumed"]["opt_level"], json!({"value": 0, "from": "module"}));
    let report = folder.scratchlint("report --functions --format json demo.bc").exits(0).json();
    assert_eq!(named(&report["functions"], "_ZL6medianPKfi")["location"]["line"], 20);
}

#[test]
fn openmp_kernels_are_found() {
    let folder = Folder::new();
    folder.copy("corpus/programs/openmp.c");
    for clang in [19, 22] {
        folder.run(&format!("clang-{clang} -O2 -c -fopenmp --offload-arch=gfx90a -nogpulib --offload-device-only -emit-llvm openmp.c -o device.bc"));
        assert_agrees(&folder, &format!("device.bc --llc llc-{clang}"), 3);
        assert_agrees(&folder, "device.bc", 3);
    }
}

#[test]
fn rustc_output_agrees() {
    let folder = Folder::new();
    let source = repository("corpus/programs/rust_kernel.rs");
    let arguments =
        "--edition 2024 --crate-type lib --target amdgcn-amd-amdhsa -Ctarget-cpu=gfx90a -O --emit llvm-ir";
    Outcome::of(folder.command("rustc").env("RUSTC_BOOTSTRAP", "1").args(arguments.split(' ')).arg(source))
        .exits(0);
    assert_agrees(&folder, "rust_kernel.ll", 1);
}

const NEWER_TEXT: &str = r#"target triple = "amdgpu9.42-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %p) #0 {
  %table = alloca [100 x float], align 4, addrspace(5)
  store volatile float 1.300000e+00, ptr addrspace(5) %table
  store float f0x3FB8AA3B, ptr addrspace(1) %p
  ret void
}
attributes #0 = { nounwind denormal_fpenv(float: preservesign) }
"#;

#[test]
fn newer_text_is_respelled_and_says_so() {
    let folder = Folder::new();
    folder.write("kernel.llir", NEWER_TEXT);
    let read = input(&folder, "kernel.llir");
    assert_eq!((&read["target"], &read["assumed"]["llvm"]["value"]), (&json!("gfx942"), &json!(24)));
    assert!(read["notes"][0].as_str().unwrap().contains("respelled"), "{read}");
    assert_agrees(&folder, "kernel.llir", 1);

    folder.write("future.llir", NEWER_TEXT.replace("ret void", "teleport void"));
    let refusal = folder.scratchlint("report future.llir").exits(2).stderr;
    assert!(refusal.contains("line 6") && refusal.contains("pass the code object"), "{refusal}");
}

#[test]
#[ignore = "needs Triton: make conformance"]
fn triton_kernels_agree_with_their_code_objects() {
    let python = std::env::var_os("TRITON_PYTHON").expect("set TRITON_PYTHON, as `make conformance` does");
    for processor in ["gfx942", "gfx90a", "gfx1100"] {
        let folder = Folder::new();
        let script = repository("corpus/programs/triton_kernels.py");
        Outcome::of(
            folder
                .command(&python)
                .env("TRITON_CACHE_DIR", folder.path("cache"))
                .arg(script)
                .args([".", processor]),
        )
        .exits(0);
        for kernel in ["softmax", "matmul", "normalize"] {
            assert_agrees(&folder, &format!("{kernel}.llir {kernel}.hsaco"), 1);
        }
    }
}

fn probe_from(folder: &Folder, idents: &[&str]) {
    let probe = std::fs::read_to_string(repository("corpus/probes/call_chain_and_diamond.ll")).unwrap();
    let list = (0..idents.len()).map(|number| format!("!{number}")).collect::<Vec<_>>().join(", ");
    let nodes: String =
        idents.iter().enumerate().map(|(number, ident)| format!("!{number} = !{{!\"{ident}\"}}\n")).collect();
    folder.write("module.ll", format!("{probe}!llvm.ident = !{{{list}}}\n{nodes}"));
}

#[test]
fn the_bitcode_writer_wins_over_the_first_ident() {
    let folder = Folder::new();
    probe_from(&folder, &["clang version 17.0.6", "clang version 15.0.6"]);
    assert_eq!(input(&folder, "module.ll")["assumed"]["llvm"]["value"], 17);
    folder.run("llvm-as-19 module.ll");
    assert_eq!(input(&folder, "module.bc")["assumed"]["llvm"]["value"], 19);
    assert_eq!(
        input(&folder, "module.bc --llvm 16")["assumed"]["llvm"],
        json!({"value": 16, "from": "option"})
    );
}

#[test]
fn what_was_not_measured_gets_a_note_and_no_exact_size() {
    let folder = Folder::new();
    let cases = [
        ("clang version 22.1.8", "", None),
        ("AMD clang version 20.0.0git (roc-7.1.0 25425)", "", None),
        ("AMD clang version 17.0.0 (roc-6.1.2 24193)", "", Some("ROCm 6.1 has not been measured")),
        ("clang version 20.0.0git", "", Some("development build")),
        ("clang version 31.0.0", "", Some("modelled as LLVM 24")),
        ("clang version 22.1.8", "--cpu gfx1410", Some("modelled as gfx1310")),
    ];
    for (ident, options, note) in cases {
        probe_from(&folder, &[ident]);
        let report = folder.scratchlint(&format!("report --format json module.ll {options}")).exits(0).json();
        assert_eq!(report["kernels"][0]["scratch_exact"], note.is_none(), "{ident}");
        assert!(report["inputs"][0]["notes"].to_string().contains(note.unwrap_or("[]")), "{report:#}");
    }
}

#[test]
fn text_as_editors_save_it_reads_the_same() {
    let folder = Folder::new();
    let clean = std::fs::read_to_string(repository("corpus/probes/frame_nonleaf.ll")).unwrap();
    let kernels = |text: &str| {
        folder.write("a b\u{e9}/module.ll", text);
        let mut command = folder.command(crate::support::SCRATCHLINT);
        Outcome::of(command.args(["report", "--format", "JSON", "--cpu", "GFX90A", "a b\u{e9}/module.ll"]))
            .exits(0)
            .json()["kernels"]
            .take()
    };
    let without_triple = clean.replace("target triple = \"amdgcn-amd-amdhsa\"", "");
    for variant in
        [clean.replace('\n', "\r\n"), format!("\u{feff}{clean}"), clean.trim_end().to_owned(), without_triple]
    {
        assert_eq!(kernels(&variant), kernels(&clean));
    }
}

#[test]
fn odd_symbol_names_pair_with_the_object() {
    let folder = Folder::new();
    let kernels = ["@\"with space\"", "@\"\\FF\\FE\"", "@0", "@\"\\01verbatim\""]
        .map(|name| format!("define amdgpu_kernel void {name}() {{\n  ret void\n}}\n"));
    folder.write("module.ll", format!("target triple = \"amdgcn-amd-amdhsa\"\n{}", kernels.concat()));
    assert_agrees(&folder, "module.ll", 4);
}
