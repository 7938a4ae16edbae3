//! What fails the gate with no option: kernels that break, new scratch, and spills in callees.

use crate::builds::*;
use crate::support::Folder;

const TABLE: &str = "#define D __attribute__((device, noinline))
    D int small(int x) { return x; }
    D int grown(int x) { volatile int a[N]; for (int i = 0; i < N; i++) a[i] = x; return a[x]; }
    static __attribute__((device)) int (*const table[])(int) = {small, grown};
    __attribute__((global)) void k(int *p, int i) { *p = table[i](*p); }";

fn with_tables(sizes: &[u32]) -> Folder {
    let folder = Folder::new();
    folder.write("k.hip", TABLE);
    for size in sizes {
        hip(&folder, &format!("clang-22 -fstack-size-section -DN={size}"), "k.hip", &format!("{size}.o"));
    }
    folder.scratchlint(&format!("baseline {}.o -o kept", sizes[0])).exits(0);
    folder
}

#[cfg(feature = "llvm")]
#[test]
fn a_new_overflow_fails_whichever_metrics_are_gated() {
    let folder = with_tables(&[50, 2000]);
    for against in ["kept", "50.o"] {
        let outcome =
            gate(&folder, &format!("2000.o --against {against} --ignore scratch,dynamic-stack")).exits(1);
        assert_has(&outcome.json()["changes"][0]["message"], "but a launch gets 1024");
    }
    gate(&folder, "2000.o --against kept --stack-limit 16KiB --ignore scratch").exits(0);
    gate(&folder, "2000.o --against 2000.o").exits(0);
    gate(&folder, "2000.o --against kept --update").exits(0);
    gate(&folder, "2000.o --against kept").exits(0);
}

#[cfg(feature = "llvm")]
#[test]
fn stack_behind_a_pointer_is_held_like_scratch() {
    let folder = with_tables(&[50, 100]);
    let change = &gate(&folder, "100.o --against kept").exits(1).json()["changes"][0];
    assert_eq!(change["metric"], "needed_bytes");
    assert!((192..=208).contains(&(change["new"].as_u64().unwrap() - change["old"].as_u64().unwrap())));
    gate(&folder, "100.o --against kept --tolerance 256").exits(0);
}

#[cfg(feature = "llvm")]
#[test]
fn a_change_in_a_frame_that_the_code_hides_does_not_pass() {
    let folder = Folder::new();
    let source = TABLE.replace("for (int i = 0; i < N; i++) a[i] = x;", "a[x % N] = shift;");
    folder.write("k.hip", format!("__attribute__((device)) int shift;\n{source}"));
    folder
        .write("moved.hip", "__attribute__((device)) int other(int x) { return x * x; }\n#include \"k.hip\"");
    hip(&folder, "clang-22 -DN=50", "k.hip", "50.o");
    hip(&folder, "clang-22 -DN=50", "moved.hip", "moved.o");
    hip(&folder, "clang-22 -DN=2000", "k.hip", "2000.o");
    folder.scratchlint("baseline 50.o -o kept").exits(0);
    for against in ["kept", "50.o"] {
        let passed = folder.scratchlint(&format!("gate moved.o --against {against}")).exits(0);
        assert!(passed.stdout.contains("no changes in what the machine code shows"), "{}", passed.stdout);
        let outcome = gate(&folder, &format!("2000.o --against {against}")).exits(2);
        assert_has(&outcome.json()["errors"][0]["message"], "-fstack-size-section");
    }
    gate(&folder, "2000.o --against kept --update").exits(0);
    gate(&folder, "2000.o --against kept").exits(0);
}

#[cfg(feature = "llvm")]
#[test]
fn a_guessed_target_fails_once_it_outgrows_the_grant() {
    let folder = Folder::new();
    folder.write(
        "k.hip",
        TABLE.replace("static __attribute__((device)) int (*const", "__attribute__((device)) int (*"),
    );
    for size in [8, 100, 1000] {
        hip(&folder, &format!("clang-22 -fstack-size-section -DN={size}"), "k.hip", &format!("{size}.o"));
    }
    gate(&folder, "100.o --against 8.o").exits(0);
    gate(&folder, "1000.o --against 8.o").exits(1);
    gate(&folder, "1000.o --against 1000.o").exits(0);
}

#[test]
fn a_kernel_that_can_no_longer_launch_fails() {
    let folder = Folder::new();
    for (side, lds) in [("old", 16384), ("new", 131072)] {
        compile_with(&folder, "llc-22 -mcpu=gfx942", &format!("{side}/mm.hsaco"), &[kernel("mm", 0)]);
        folder.write(
            &format!("{side}/mm.json"),
            format!(r#"{{"name": "mm", "shared": {lds}, "num_warps": 4}}"#),
        );
    }
    folder.scratchlint("baseline old -o kept").exits(0);
    for against in ["old", "kept"] {
        let outcome = gate(&folder, &format!("new --against {against}")).exits(1);
        assert_eq!(changes(&outcome), ["regression mm lds_bytes 16384 131072"]);
    }
}

#[test]
fn a_new_kernel_is_held_against_no_scratch() {
    let folder = two_builds(&[kernel("keep", 0)], &[kernel("keep", 0), kernel("new", 60)]);
    gate(&folder, "new.o --against old.txt").exits(1);
    gate(&folder, "new.o --against old.txt --tolerance 50%").exits(1);
    for option in ["--tolerance 64", "--deny-new-scratch=false", "--ignore scratch", "--update", ""] {
        gate(&folder, &format!("new.o --against old.txt {option}")).exits(0);
    }
}

#[cfg(feature = "llvm")]
#[test]
fn a_stub_is_exempt_and_a_cold_call_is_not() {
    let folder = Folder::new();
    folder.write(
        "k.hip",
        "__attribute__((device, noinline)) void fail(int x) { volatile int a[8]; a[x] = x; __builtin_trap(); }
        __attribute__((global)) void old(int *p) { OLD; }
        #ifdef NEW
        __attribute__((global)) void added(int *p) { NEW; }
        #endif",
    );
    hip(&folder, "clang-22 -DOLD=++*p", "k.hip", "old.o");
    let cold = "if(*p<0)fail(*p);++*p";
    for (old, new, code) in [("fail(*p)", "fail(*p)", 0), (cold, "++*p", 1), ("++*p", cold, 1)] {
        hip(&folder, &format!("clang-22 -DOLD={old} -DNEW={new}"), "k.hip", "new.o");
        assert!(
            folder.json("report new.o")["kernels"].to_string().contains(r#""private_segment_enabled":true"#)
        );
        gate(&folder, "new.o --against old.o").exits(code);
    }
}

#[test]
fn changes_that_are_not_gated_are_counted() {
    let using = |last: u32| kernel_with("k", &format!("call void asm sideeffect \"\", \"~{{v{last}}}\"()"));
    let folder = two_builds(&[using(23)], &[using(63)]);
    for against in ["old.o", "old.txt"] {
        let output = folder.scratchlint(&format!("gate new.o --against {against}")).exits(0).stdout;
        assert_has(&output, "VGPRs up in 1 kernel (24 to 64)");
        assert_has(&output, "occupancy down in 1 kernel");
        assert!(!output.contains("no changes"), "{output}");
    }
    assert_has(folder.scratchlint("gate old.o --against old.txt").exits(0).stdout, "no changes");
}
