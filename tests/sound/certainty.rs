//! What is certain is an error, and what is doubtful is not.

use crate::support::Folder;
use crate::{HIP, buffer, kernel, text, verdicts, with_module};

const DEVICE: &str =
    "#define D __attribute__((device, noinline))\n#define K extern \"C\" __attribute__((global))\n";

fn with_source(code: &str) -> Folder {
    let folder = Folder::new();
    folder.write("k.hip", [DEVICE, code].concat());
    folder.run(&format!("{HIP} -S -emit-llvm k.hip -o k.ll"));
    folder.run(&format!("{HIP} -c k.hip -o k.co"));
    folder
}

#[test]
fn no_margin_is_taken_off_an_array() {
    let folder = with_source(
        "D static int small(int x) { return x + 1; }
        D static int big(int x) { volatile int a[275]; a[x] = 1; return a[x + 1]; }
        __attribute__((device)) static int (*const table[])(int) = {small, big};
        K void k(int *o, int n) { o[0] = table[n](o[1]); }",
    );
    assert_eq!(verdicts(&folder, "k.ll", 1), verdicts(&folder, "k.ll --measure", 1));
}

#[test]
fn a_recursion_whose_first_call_cannot_fit_is_an_error() {
    for (words, code) in [(200, 1), (50, 0)] {
        let folder = with_source(&format!(
            "D int down(int n) {{ volatile int a[{words}]; a[n] = n; return n ? down(n - 1) + a[1] : 0; }}
            K void k(int *o) {{ *o = down(*o); }}"
        ));
        for form in ["k.ll", "k.co"] {
            assert!(verdicts(&folder, form, code).contains(&"warning recursion".into()));
        }
    }
}

#[test]
fn a_stack_pointer_that_moves_too_far_is_no_overflow_by_itself() {
    let late = format!("br i1 %c, label %t, label %e\n t: {} br label %e\n e: ret void", buffer(256));
    let folder = with_module(&format!("define amdgpu_kernel void @k(i1 %c) {{ {late} }}"));
    folder.run("llc-22 -mcpu=gfx942 -filetype=obj k.ll");
    assert_eq!(verdicts(&folder, "k.o", 0), verdicts(&folder, "k.ll --cpu gfx942", 0));
    assert_eq!(
        kernel(&folder, "k.o", "k")["needed"]["bytes"],
        kernel(&folder, "k.ll --cpu gfx942", "k")["needed"]["bytes"]
    );
}

#[test]
fn a_cycle_of_conditional_calls_is_no_proof_of_recursion() {
    let side = |own, other, bytes| {
        format!(
            "define hidden void @{own}(i1 %go) noinline norecurse {{ {} br i1 %go, label %on, label %end
              on: call void @{other}(i1 false) br label %end\n end: ret void }}
            define amdgpu_kernel void @from_{own}() {{ call void @{own}(i1 true) ret void }}\n",
            buffer(bytes)
        )
    };
    let folder = with_module(&(side("a", "b", 1000) + &side("b", "a", 500)));
    folder.run("llc-22 -mcpu=gfx90a -filetype=obj k.ll");
    let size = |name| kernel(&folder, "k.o", name)["scratch_bytes"].as_u64().unwrap();
    assert!(size("from_a") < 1500 && size("from_b") > 1500);
    assert_eq!(verdicts(&folder, "k.ll --kernel from_b", 0), ["warning false-norecurse"]);
    assert!(verdicts(&folder, "k.ll --kernel from_a", 1).contains(&"error stack-overflow".into()));
    assert!(!folder.scratchlint("lint k.ll").stdout.contains("but it recurses"));
}

#[test]
fn a_parallel_region_is_checked_before_the_runtime_is_linked() {
    let folder = Folder::new();
    folder.write(
        "k.c",
        "#pragma omp declare target\nvoid _FortranAAssign(int *);\n#pragma omp end declare target
        void run(int n) {
          #pragma omp target parallel
          { int *column = __builtin_alloca(n); _FortranAAssign(column); }
        }",
    );
    folder.run("clang-22 -fopenmp --offload-arch=gfx90a -nogpulib -O2 --offload-device-only -S -emit-llvm k.c -o k.ll");
    assert!(folder.run("llc-22 -mcpu=gfx90a k.ll -o -").contains("_FortranAAssign@"));
    assert!(verdicts(&folder, "k.ll --runtime openmp-amd", 0).contains(&"warning dynamic-alloca".into()));
    let lint = folder.scratchlint("lint k.ll --runtime openmp-amd --format json").json();
    let external = lint["findings"]
        .as_array()
        .unwrap()
        .iter()
        .find(|finding| finding["rule"] == "external-call")
        .unwrap();
    assert!(text(&external["summary"]).starts_with("calls `_FortranAAssign`"), "{external}");
    assert!(text(&external["remedy"]).contains("firstprivate"));
}

#[test]
fn fix_marks_nothing_that_it_cannot_prove() {
    let folder = with_module(
        r#"define void @f() noinline "instrument-function-entry-inlined"="__cyg_profile_func_enter" { ret void }
        define void @__cyg_profile_func_enter(ptr %a, ptr %b) noinline { call void @f() ret void }
        define amdgpu_kernel void @k() { call void @f() ret void }"#,
    );
    let marked = |folder: &Folder| {
        folder.scratchlint("fix k.ll -o out.ll --format json").exits(0).json()["marked"].to_string()
    };
    assert!(!marked(&folder).contains("\"f\""));

    folder.write(
        "k.hip",
        format!(
            "{DEVICE}D inline int sum(int *p, int s) {{ return *p ? sum(p + 1, s + *p) : s; }}
            K __attribute__((optnone)) void k(int *p) {{ *p = sum(p, 0); }}"
        ),
    );
    folder.run(&format!("{HIP} -fgpu-rdc -S -emit-llvm k.hip -o k.ll"));
    assert!(!marked(&folder).contains("sum"));
}

#[test]
fn rocm_6_3_cuts_a_dynamic_stack() {
    let folder = with_module(&format!(
        "define void @big() noinline {{ {} ret void }}\ndefine amdgpu_kernel void @k() {{ call void @big() ret void }}",
        buffer(20_000)
    ));
    verdicts(&folder, "k.ll --runtime hip-6.3.3 --stack-limit 32768", 1);
    verdicts(&folder, "k.ll --runtime hip-6.4 --stack-limit 32768", 0);
}

#[test]
fn devices_are_known_described_or_refused_without_a_guess() {
    let folder = with_module("declare void @f()\ndefine amdgpu_kernel void @k() { call void @f() ret void }");
    let total = |device: &str| {
        kernel(&folder, &format!("k.ll --device {device}"), "k")["device_scratch_bytes"].clone()
    };
    assert_eq!((total("MI300A"), total("gfx942:228:6")), ((1024 * 64 * 32 * 228).into(), total("MI300A")));
    assert_eq!(total("gfx1201:56"), 1024 * 32 * 32 * 56);
    for device in ["MI308X", "gfx942:80", "gfx1201"] {
        assert!(
            !folder
                .scratchlint(&format!("report k.ll --device {device}"))
                .exits(2)
                .stderr
                .contains("did you mean")
        );
    }
    // Without a bound on the need, a lower limit could overflow; and no setting keeps more than 512 MiB.
    let advice = folder.scratchlint("lint k.ll --device MI210 --stack-limit 20480").exits(0).stdout;
    assert!(
        advice.contains("scratch-reallocation")
            && !advice.contains("lower the stack")
            && !advice.contains("HSA_")
    );
    let reallocates =
        |runtime| verdicts(&folder, &format!("k.ll --device MI300X --runtime {runtime}"), 0).len() == 2;
    assert!(reallocates("hip-6.2") && !reallocates("hip"));
}
