//! On IR, `lint`, `baseline` and `gate` compile what a prediction leaves open, or say why they cannot.

use crate::support::{Folder, HIP, list};
use crate::{ABSENT_IDENT, TILE, llc_figure};

/// `tN.ll` holds a tile of N by N sums. From 11 on, it spills.
fn tiles(clang: &str) -> Folder {
    let folder = Folder::new();
    folder.write("k.hip", TILE);
    let hip = HIP.replace("clang-22", clang);
    for size in [10, 11] {
        folder.run(&format!("{hip} -O2 --offload-arch=gfx942 -DN={size} -S -emit-llvm k.hip -o t{size}.ll"));
    }
    folder
}

#[track_caller]
fn errors(folder: &Folder, arguments: &str) -> Vec<String> {
    let document = folder.scratchlint(&format!("lint --format json {arguments}")).exits(1).json();
    let errors = list(&document["findings"]).iter().filter(|finding| finding["level"] == "error");
    errors.map(|finding| finding["rule"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_budget_is_held_against_the_size_that_the_modules_own_llc_gives() {
    for release in [19, 22] {
        let folder = tiles(&format!("clang-{release}"));
        let real = llc_figure(&folder, &format!("llc-{release} -mcpu=gfx942 t11.ll"), "ScratchSize");
        folder.write("scratchlint.toml", format!("[[budget]]\nscratch = {real}"));
        folder.scratchlint("lint t11.ll").exits(0);
        folder.write("scratchlint.toml", format!("[[budget]]\nscratch = {}", real - 1));
        assert_eq!(errors(&folder, "t11.ll"), ["scratch-limit"]);
    }
}

#[test]
fn spills_and_registers_are_judged_without_an_option() {
    let folder = tiles("clang-22");
    assert_eq!(errors(&folder, "t11.ll --deny register-spill"), ["register-spill"]);
    folder.scratchlint("lint t11.ll --deny register-spill --measure=false").exits(0);
    assert_eq!(folder.json("report t11.ll")["kernels"][0]["origin"], "predicted");

    let vgprs = llc_figure(&folder, "llc-22 -mcpu=gfx942 t10.ll", "NumVgprs");
    folder.write("scratchlint.toml", format!("[[budget]]\nvgprs = {vgprs}"));
    folder.scratchlint("lint t10.ll").exits(0);
    folder.write("scratchlint.toml", format!("[[budget]]\nvgprs = {}", vgprs - 1));
    assert_eq!(errors(&folder, "t10.ll"), ["register-budget"]);
}

#[test]
fn a_baseline_holds_no_range_in_which_a_regression_could_hide() {
    let folder = tiles("clang-22");
    folder.scratchlint("baseline t10.ll -o k.baseline").exits(0);
    for size in [10, 11] {
        folder.run(&format!("llc-22 -mcpu=gfx942 -filetype=obj t{size}.ll -o t{size}.o"));
    }
    folder.scratchlint("gate t10.o --against k.baseline").exits(0);
    folder.scratchlint("gate t11.o --against k.baseline").exits(1);
    folder.scratchlint("gate t11.ll --against t11.o").exits(0);
}

#[test]
fn a_metric_that_only_the_baseline_names_is_compiled_for() {
    let folder = Folder::new();
    for (name, register) in [("old", 20), ("new", 40)] {
        let body = format!("call void asm sideeffect \"\", \"~{{s{register}}}\"()\nret void");
        folder.write(&format!("{name}.ll"), format!("define amdgpu_kernel void @k() {{\n{body}\n}}"));
    }
    folder.scratchlint("baseline old.ll --cpu gfx942 --also sgprs -o k.baseline").exits(0);
    folder.scratchlint("gate old.ll --cpu gfx942 --against k.baseline").exits(0);
    folder.scratchlint("gate new.ll --cpu gfx942 --against k.baseline").exits(1);
}

/// The kernel's reported size is an exact 0, since the compiler does not see behind the pointer.
#[test]
fn a_callee_behind_a_pointer_is_compiled_to_settle_an_overflow() {
    let folder = Folder::new();
    folder.write(
        "k.hip",
        "#define D __attribute__((device, noinline))
        D void light(volatile float *p) { *p = 0; }
        D void heavy(volatile float *p) {
          float v[400];
          _Pragma(\"unroll\") for (int i = 0; i < 400; i++) v[i] = p[i];
          _Pragma(\"unroll\") for (int i = 0; i < 400; i++) p[i] = v[399 - i];
        }
        static __attribute__((device)) void (*const table[])(volatile float *) = {light, heavy};
        __attribute__((global)) void k(float *p, int i) { table[i](p); }",
    );
    folder.run(&format!("{HIP} -O2 --offload-arch=gfx942 -S -emit-llvm k.hip -o k.ll"));
    assert!(llc_figure(&folder, "llc-22 -mcpu=gfx942 k.ll", "ScratchSize") > 1024);
    assert_eq!(errors(&folder, "k.ll"), ["stack-overflow"]);
}

#[test]
fn a_callee_with_more_registers_than_the_block_allows_is_found() {
    let folder = Folder::new();
    let loads: String =
        (0..100).map(|n| format!("%v{n} = load volatile i32, ptr addrspace(1) %p\n")).collect();
    let stores: String =
        (0..100).map(|n| format!("store volatile i32 %v{n}, ptr addrspace(1) %p\n")).collect();
    folder.write(
        "k.ll",
        format!(
            "define void @wide(ptr addrspace(1) %p) noinline norecurse \"amdgpu-flat-work-group-size\"=\"1,256\" {{
            {loads}{stores}ret void\n}}
            define amdgpu_kernel void @k(ptr addrspace(1) %p) {{\ncall void @wide(ptr addrspace(1) %p)\nret void\n}}"
        ),
    );
    folder.run("llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj k.ll -o k.o");
    assert_eq!(errors(&folder, "k.o"), ["unlaunchable-block"]);
    assert_eq!(errors(&folder, "k.ll --cpu gfx900"), ["unlaunchable-block"]);
}

#[test]
fn a_missing_compiler_stops_only_a_verdict_that_hangs_on_it() {
    let folder = tiles("clang-22");
    let text = String::from_utf8(folder.read("t11.ll")).unwrap();
    let own_ident = text.split('"').find(|part| part.contains("clang version")).unwrap();
    folder.write("fork.ll", text.replace(own_ident, ABSENT_IDENT));
    let passed = folder.json("lint fork.ll");
    assert_eq!(passed["inputs"][0]["origin"], "predicted");
    for command in [
        "lint --deny register-spill",
        "lint --deny register-spill --measure",
        "baseline",
        "gate --against t10.ll",
    ] {
        let stderr = folder.scratchlint(&format!("{command} fork.ll")).exits(2).stderr;
        assert!(stderr.contains("ROCm 6.1") && stderr.contains("--toolchain"), "{command}: {stderr}");
    }
    folder.scratchlint("baseline fork.ll --measure=false").exits(0);
    folder.scratchlint("lint fork.ll --deny register-spill --llc llc-22").exits(1);
}

#[test]
fn a_verdict_that_depends_on_an_unnamed_processor_asks_for_one() {
    let folder = Folder::new();
    for (name, words) in [("small", 1000), ("large", 25000)] {
        folder.write(
            &format!("{name}.ll"),
            format!(
                "@tile = internal addrspace(3) global [{words} x i32] poison
                define amdgpu_kernel void @k(i32 %i) {{
                  %e = getelementptr i32, ptr addrspace(3) @tile, i32 %i
                  store volatile i32 1, ptr addrspace(3) %e
                  ret void
                }}"
            ),
        );
    }
    for command in ["lint", "baseline", "gate --against small.ll"] {
        folder.scratchlint(&format!("{command} small.ll")).exits(0);
        assert!(
            folder.scratchlint(&format!("{command} large.ll")).exits(2).stderr.contains("--cpu or --device")
        );
    }
    folder.scratchlint("lint large.ll --cpu gfx950").exits(0);
    folder.scratchlint("lint large.ll --device MI355X").exits(0);
    assert_eq!(errors(&folder, "large.ll --device MI300X"), ["lds-limit"]);
}

#[test]
fn cutting_a_module_never_breaks_a_compiler_that_takes_it_whole() {
    let folder = Folder::new();
    let other = "static __attribute__((device, noinline)) float square(float x) { return x * x; }
        __attribute__((global)) void other(float *p) { *p = square(*p); }";
    folder.write("k.hip", format!("{TILE}{other}"));
    let hip = HIP.replace("clang-22", "clang-19");
    folder.run(&format!("{hip} -O2 --offload-arch=gfx942 -DN=12 -S -emit-llvm k.hip -o k.ll"));
    let real = llc_figure(&folder, "llc-19 -mcpu=gfx942 k.ll", "ScratchSize");
    // This one fails on any module that has lost the callee's body.
    folder.script(
        "fussy",
        "[ $1 = --version ] || grep -q 'fmul.*%0, %0' /dev/stdin || exit 1\nexec llc-19 \"$@\"",
    );
    for llc in ["llc-19", "./fussy"] {
        let measured = folder.json(&format!("report k.ll --measure --kernel k --llc {llc}"));
        assert_eq!(measured["kernels"][0]["scratch_bytes"], real, "{llc}");
        let advised = folder.json(&format!("advise k.ll --kernel k --llc {llc}"));
        assert!(!list(&advised["kernels"][0]["options"]).is_empty(), "{llc}: {advised:#}");
    }
    // This one fails on every edit.
    folder.script("stubborn", "[ $1 = --version ] || cmp -s k.ll /dev/stdin || exit 1\nexec llc-19 \"$@\"");
    folder.scratchlint("report k.ll --measure --llc ./stubborn").exits(0);
    folder.scratchlint("advise k.ll --kernel k --llc ./stubborn").exits(2);
}
