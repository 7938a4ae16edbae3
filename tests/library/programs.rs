//! Which program holds LLVM, and when it generates code.

use crate::support::{Folder, SCRATCHLINT};

#[test]
fn only_the_worker_links_llvm() {
    let links_llvm = |program: &str| {
        Folder::new().run(&format!("llvm-readelf-22 --needed-libs {program}")).contains("LLVM")
    };
    assert!(links_llvm(env!("CARGO_BIN_EXE_scratchlint-llvm")));
    assert!(!links_llvm(SCRATCHLINT));
}

#[test]
fn plain_commands_generate_no_code() {
    // Only a code generator would notice that there is no such register.
    let module = r#"target triple = "amdgcn-amd-amdhsa"
        define amdgpu_kernel void @k() {
          call void asm sideeffect "", "{s999}"(i32 0)
          ret void
        }"#;
    let folder = Folder::new();
    folder.write("k.ll", module);
    folder.script("llc", r#"echo "$@" >>calls; exec llc-22 "$@""#);
    for command in ["report", "report --functions", "why", "lint", "baseline", "report --llc ./llc"] {
        let outcome = folder.scratchlint(&format!("{command} k.ll")).exits(0);
        assert!(!outcome.stdout.contains("s999"), "{command}: {}", outcome.stdout);
    }
    assert_eq!(folder.read("calls"), b"--version\n");
    let measured = folder.scratchlint("lint k.ll --measure").exits(2);
    assert!(measured.stderr.contains("s999"), "{}", measured.stderr);
}
