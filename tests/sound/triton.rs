//! LDS that a launch adds: Triton's, any other kernel's, and settings by kernel.

use serde_json::json;

use crate::support::{Folder, named};
use crate::{kernel, verdicts, with_module};

const DYNAMIC: &str = "@shared = external addrspace(3) global [0 x i8]
    define amdgpu_kernel void @k() { store volatile i8 1, ptr addrspace(3) @shared\n ret void }
    define amdgpu_kernel void @plain() { ret void }";

/// Two cache entries in Triton's layout, `two` and `three`, of which the second has more LDS than gfx942.
fn cache() -> Folder {
    let folder = with_module(DYNAMIC.rsplit_once("define").unwrap().0);
    for (entry, stages, shared) in [("two", 2, 49152), ("three", 3, 98304)] {
        let metadata =
            json!({ "name": "k", "shared": shared, "num_warps": 8, "num_stages": stages, "waves_per_eu": 0 });
        folder.write(&format!("{entry}/HASH/k.json"), metadata.to_string());
        let stages = format!(
            "cd {entry}/HASH; opt-22 -mcpu=gfx942 -S ../../k.ll -o k.llir; llc-22 k.llir -mcpu=gfx942 -o k.amdgcn
            llc-22 k.llir -mcpu=gfx942 -filetype=obj -o k.hsaco"
        );
        folder.shell(&stages).exits(0);
    }
    folder
}

#[test]
fn every_stage_of_an_entry_has_its_launch() {
    let folder = cache();
    folder.shell("tar czf three.tgz three; python3 -m zipfile -c three.zip three").exits(0);
    for path in
        ["three", "three/HASH/k.hsaco", "three/HASH/k.amdgcn", "three/HASH/k.llir", "three.tgz", "three.zip"]
    {
        let found = kernel(&folder, path, "k");
        assert_eq!((&found["lds_bytes"], &found["launch_lds_bytes"]), (&0.into(), &98304.into()), "{path}");
        assert_eq!(verdicts(&folder, path, 1), ["error lds-limit"]);
    }
    verdicts(&folder, "two", 0);
    assert!(folder.scratchlint("lint three --dynamic-lds 0").exits(1).stdout.contains("num_stages=2"));
    // One block of 8 waves fits, over 4 SIMDs.
    assert_eq!(kernel(&folder, "two", "k")["occupancy"], 2);
    let table = folder.scratchlint("report two three").stdout;
    assert!(table.contains("num_warps=8 num_stages=3") && !table.contains("HASH/k.hsaco\n"), "{table}");
}

#[test]
fn one_who_gives_only_tritons_cache_is_told_of_inductors() {
    let folder = cache();
    folder.shell("mkdir -p .triton torchinductor_ada/triton; cp -r two .triton/cache").exits(0);
    let is_told = |paths: &str, status| {
        let variables = "env -u TRITON_HOME -u TORCHINDUCTOR_CACHE_DIR HOME=$PWD TMPDIR=$PWD LOGNAME=ada";
        let lints =
            folder.shell(&format!("{variables} scratchlint lint {paths} --format json")).exits(status);
        lints.json()["notes"].to_string().contains("/torchinductor_ada/triton")
    };
    assert!(!is_told(".triton/cache", 0));
    folder.shell("cp -r three torchinductor_ada/triton/0").exits(0);
    assert!(is_told(".triton/cache", 0));
    assert!(!is_told(".triton/cache torchinductor_ada", 1));
    assert!(!is_told("two", 0));
}

#[test]
fn the_gate_and_budgets_count_it() {
    let folder = cache();
    let gate = folder.scratchlint("gate three --against two --also lds,occupancy").exits(1).stdout;
    assert!(gate.contains("2 regressions") && !gate.contains("improvement"), "{gate}");
    folder.write("scratchlint.toml", "[[budget]]\nlds = '32KiB'");
    verdicts(&folder, "two", 1);
    folder.scratchlint("gate two --against two").exits(1);
}

#[test]
fn metadata_that_is_cut_short_is_an_error() {
    let folder = cache();
    folder.write("three/HASH/k.json", "{\"shared\": 98");
    assert!(folder.scratchlint("lint three").exits(2).stderr.contains("k.json"));
}

#[test]
fn other_dynamic_lds_is_marked_until_it_is_stated() {
    let folder = with_module(DYNAMIC);
    folder.shell("llc-22 -mcpu=gfx942 k.ll; llc-22 -mcpu=gfx942 -filetype=obj k.ll").exits(0);
    for form in ["k.ll", "k.s", "k.o"] {
        let report = folder.scratchlint(&format!("report {form} --format json")).json();
        let marks = ["k", "plain"].map(|name| named(&report["kernels"], name)["takes_dynamic_lds"].clone());
        assert_eq!(marks, [true, false], "{form}");
        assert_eq!(named(&report["kernels"], "k")["note_kinds"], json!(["unknown"]));
    }
    folder.write(
        "scratchlint.toml",
        "[launch]\ndynamic-lds = 64\n[[launch.override]]\nkernel = 'k'\ndynamic-lds = '96KiB'",
    );
    assert_eq!(verdicts(&folder, "k.o", 1), ["error lds-limit"]);
    assert_eq!(kernel(&folder, "k.o", "plain")["launch_lds_bytes"], 64);
    verdicts(&folder, "k.o --dynamic-lds 1024", 0);
}

#[test]
#[ignore = "needs Triton: make conformance"]
fn a_real_cache_entry() {
    let folder = Folder::new();
    folder.copy("corpus/programs/product.py");
    for (stages, code) in [(2, 0), (3, 1)] {
        let compile = format!("TRITON_CACHE_DIR=cache{stages} \"$TRITON_PYTHON\" product.py {stages}");
        let shared: u64 = folder.shell(&compile).exits(0).stdout.trim().parse().unwrap();
        assert_eq!(kernel(&folder, &format!("cache{stages}"), "product")["launch_lds_bytes"], shared);
        verdicts(&folder, &format!("cache{stages}"), code);
    }
}

#[test]
fn ir_that_names_no_target_has_that_of_its_metadata() {
    let module = r#"source_filename = "LLVMDialectModule"
        @global_smem = external addrspace(3) global [0 x i8]
        define amdgpu_kernel void @k() { store volatile i8 1, ptr addrspace(3) @global_smem
        ret void }
        !llvm.ident = !{!0}
        !0 = !{!"AMD clang version 17.0.0"}"#;
    let folder = Folder::new();
    folder.write("k.llir", [crate::TRIPLE, module].concat());
    for (version, llvm, waves_per_eu) in
        [(json!("3.7.1"), 23, 1), (json!("3.4.0"), 21, 0), (json!(null), 22, 0)]
    {
        let target = json!({ "backend": "hip", "arch": "gfx950", "warp_size": 64 });
        let metadata = json!({ "shared": 131072, "num_warps": 4, "waves_per_eu": 1, "target": target, "triton_version": version });
        folder.write("k.json", metadata.to_string());
        let report = folder.json("report k.llir");
        assert_eq!(report["inputs"][0]["assumed"]["llvm"]["value"], llvm, "{version}");
        assert_eq!(report["kernels"][0]["target"], "gfx950");
        assert_eq!(report["kernels"][0]["scratch_exact"], false, "{version}");
        assert_eq!(report["kernels"][0]["configuration"]["waves_per_eu"], waves_per_eu, "{version}");
        verdicts(&folder, "k.llir", 0);
    }
    let metadata = json!({ "shared": 0, "num_warps": 32, "target": { "arch": "gfx1100", "warp_size": 64 } });
    folder.write("k.json", metadata.to_string());
    assert_eq!(kernel(&folder, "k.llir", "k")["wave_size"], 64);
    assert!(folder.scratchlint("lint k.llir").exits(1).stdout.contains("`num_warps=16`"));
}
