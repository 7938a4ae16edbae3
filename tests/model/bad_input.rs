//! Bad IR and failing workers: one message each, exit 2, and the other files still reported.

use std::os::unix::fs::PermissionsExt;

use crate::support::{Folder, Outcome, SCRATCHLINT, named};

const KERNEL: &str = "define amdgpu_kernel void @k() {\n  ret void\n}\n";

fn with_triple(triple: &str, body: &str) -> String {
    format!("target triple = \"{triple}\"\n{body}")
}

fn hsa(body: &str) -> String {
    with_triple("amdgcn-amd-amdhsa", body)
}

#[test]
fn each_fault_names_the_file_and_the_cause() {
    let folder = Folder::new();
    folder.write("good.ll", hsa(KERNEL));
    folder.run("llvm-as-22 good.ll");
    let bitcode = folder.read("good.bc");
    let uses_undefined =
        "define amdgpu_kernel void @k() {\n  %a = add i32 %b, 1\n  %b = add i32 %a, 1\n  ret void\n}\n";
    let debug_flag = "!llvm.module.flags = !{!0}\n!0 = !{i32 2, !\"Debug Info Version\", i32 3}\n";
    let cases: [(Vec<u8>, &str); 9] = [
        (Vec::new(), "empty"),
        (bitcode[..bitcode.len() / 8 * 4].to_vec(), "cut short"),
        (hsa("define amdgpu_kernel void @k() {\n  ret vo").into(), "invalid IR at line 3"),
        (hsa(uses_undefined).into(), "does not dominate"),
        (hsa(&format!("{uses_undefined}{debug_flag}")).into(), "does not dominate"),
        (
            with_triple("x86_64-pc-linux-gnu", "define void @f() {\n  ret void\n}\n").into(),
            "x86_64-pc-linux-gnu",
        ),
        (with_triple("amdgcn--amdpal", KERNEL).into(), "PAL"),
        (with_triple("amdgcn-mesa-mesa3d", KERNEL).into(), "Mesa"),
        (hsa("define void @helper() {\n  ret void\n}\n").into(), "no kernel"),
    ];
    for (content, cause) in cases {
        folder.write("bad", content);
        let outcome = folder.scratchlint("report --format json bad good.ll").exits(2);
        let report = outcome.json();
        assert_eq!(named(&report["kernels"], "k")["source"], "good.ll");
        assert_eq!(report["errors"].as_array().unwrap().len(), 1, "{outcome:#?}");
        assert!(
            outcome.stderr.starts_with("error: bad: ") && outcome.stderr.contains(cause),
            "{cause}: {}",
            outcome.stderr
        );
    }
}

#[test]
fn impossible_settings_are_refused() {
    let folder = Folder::new();
    folder.write("good.ll", hsa(KERNEL));
    let cases = [
        ("--cpu sm_90", "unknown processor"),
        ("--cpu gfx90", "gfx900"),
        ("--llvm 7", "not modelled"),
        ("--cov 3", "it has 4, 5, 6"),
        ("--wave-size 32", "no wave size"),
    ];
    for (options, cause) in cases {
        let stderr = folder.scratchlint(&format!("report good.ll {options}")).exits(2).stderr;
        assert!(stderr.contains(cause), "{options}: {stderr}");
    }
}

#[test]
fn a_crash_in_llvm_costs_one_file() {
    let folder = Folder::new();
    folder.write("good.ll", hsa(KERNEL));
    folder.copy("corpus/probes/call_available_externally.ll");
    let outcome =
        folder.scratchlint("report --measure --format json call_available_externally.ll good.ll").exits(2);
    assert!(
        outcome.stderr.starts_with("error: call_available_externally.ll: LLVM failed"),
        "{}",
        outcome.stderr
    );
    assert_eq!(outcome.json()["kernels"][0]["source"], "good.ll");
}

#[test]
fn damaged_bitcode_never_crashes_the_program() {
    let folder = Folder::new();
    folder.copy("corpus/programs/demo.ll");
    folder.run("llvm-as-22 demo.ll");
    let (clean, mut rng) = (folder.read("demo.bc"), fastrand::Rng::with_seed(7));
    for number in 0..200 {
        let mut damaged = clean.clone();
        damaged[rng.usize(4..clean.len())] ^= 1 << rng.u8(..8);
        folder.write(&format!("damaged/{number}.bc"), damaged);
    }
    let outcome = folder.scratchlint("lint --format json damaged").exits(2);
    assert!(
        !outcome.stderr.contains("panicked") && outcome.json()["errors"].as_array().unwrap().len() > 20,
        "{}",
        outcome.stderr
    );
}

#[test]
fn a_missing_or_foreign_worker_says_what_to_install() {
    let folder = Folder::new();
    folder.write("good.ll", hsa(KERNEL));
    let scripts = [
        ("absent", None, "is missing: install LLVM 22"),
        (
            "unloadable",
            Some("echo 'error while loading shared libraries: libLLVM.so.22.1' >&2; exit 127"),
            "libLLVM.so.22.1): install",
        ),
        ("foreign", Some(r"printf '\026\0\0\0\0\0\0\0scratchlint-llvm 9.9.9'"), "is scratchlint-llvm 9.9.9"),
    ];
    for (name, script, advice) in scripts {
        if let Some(script) = script {
            let path = folder.write(name, format!("#!/bin/sh\n{script}\n"));
            std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
        }
        let stderr = Outcome::of(
            folder
                .command(SCRATCHLINT)
                .env("SCRATCHLINT_WORKER", folder.path(name))
                .args(["report", "good.ll"]),
        )
        .exits(2)
        .stderr;
        assert!(stderr.contains(advice), "{stderr}");
    }
}

#[test]
fn absurd_sizes_do_not_wrap() {
    let folder = Folder::new();
    let huge = "define amdgpu_kernel void @k() {\n  %a = alloca [4611686018427387904 x i64], addrspace(5)\n  \
                call void asm sideeffect \"\", \"v\"(ptr addrspace(5) %a)\n  ret void\n}\n";
    folder.write("huge.ll", hsa(huge));
    let report = folder.scratchlint("report --format json huge.ll").exits(0).json();
    assert!(report["kernels"][0]["scratch_bytes"].as_u64().unwrap() > u64::from(u32::MAX));
}
